#pragma once

// For programs that include Config by this name.

#include "procarray/options.h"
