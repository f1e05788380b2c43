#include "engine/ids.h"
#include "tuplegrid/grid.h"

namespace tuplegrid {

GridStatus Grid::status() const {
  const std::string group(default_group);
  return {{{.groups = {group}, .primaries = engine::partition_count}},
          {{.name = group, .seeders = 1, .without_backup = engine::partition_count}}};
}

}  // namespace tuplegrid
