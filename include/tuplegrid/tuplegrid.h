#pragma once

// The whole API. To read it, start with grid.h and space.h.

#include "tuplegrid/grid.h"
#include "tuplegrid/server.h"
#include "tuplegrid/text.h"
