#pragma once

#include <memory>

#include "net/member/member.h"
#include "net/protocol/link.h"

namespace tuplegrid::net {

/// A session with a member in this process. A request runs on its caller's thread.
Grid open_embedded(std::shared_ptr<Member> member, const GridOptions& options,
                   LoginPointer login = {});

}  // namespace tuplegrid::net
