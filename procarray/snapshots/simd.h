#pragma once

#include <string_view>
#include <vector>

namespace procarray {

// The kernels of the simd design that this CPU can run, fastest first.
std::vector<std::string_view> available_simd_kernels();

}  // namespace procarray
