#pragma once

// The model runs in whichever process has the turn. So all that the runtime allocates, stacks of
// fibers too, lies in one mapping that every process has at the same place. Only the process with
// the turn may allocate, and the server's own C++ libraries do not see this `operator new`.

#include <cstddef>

namespace rig::traced {

// Before any fork.
void map_heap(std::size_t bytes);
// Around each session. Nothing in it is destroyed.
void open_heap();
void free_heap();
// A place for the first object's address.
void*& heap_root();

}  // namespace rig::traced
