#pragma once

// The whole API. Its headers, in the order in which to read them:
//
//   grid.h, definition.h               Opening a grid, and defining its spaces.
//   space.h, batch.h                   What can be done with a space.
//   tuple.h, value.h, record.h         What a space holds. text.h prints and parses that.
//   filter.h, browser.h, listener.h    Following what matches.
//   lock.h, transaction.h              Keeping others out.
//   server.h, security.h, cluster.h    Serving a grid, to whom, and from several processes.
//   error.h                            What any call may throw.

#include "tuplegrid/grid.h"
#include "tuplegrid/server.h"
#include "tuplegrid/text.h"
