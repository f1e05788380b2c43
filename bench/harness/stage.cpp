#include "bench/harness/stage.h"

namespace tuplegrid::bench {

Stage::Stage(Place place) {
  switch (place) {
    case Place::embedded:
      grid_ = Grid::in_memory();
      break;
    case Place::served:
      grid_ = served_.emplace().connect();
      break;
    case Place::secured:
      serve_securely();
      grid_ = Grid::connect(secured_->address(), options_);
      break;
    case Place::clustered:
      grid_ = cluster_.emplace(3).first().connect();
      break;
  }
}

Space Stage::settled(Space space) const {
  if (cluster_) cluster_->await_sharing(space);
  return space;
}

// This server is threads of ours, on the server's core.
void Stage::serve_securely() {
  security_.emplace(folder_.emplace().path() / "security");
  security_->certify({"127.0.0.1"});
  options_.credentials = security_->set_user({"bench", {{Right::admin, "*"}}});
  run_on(Cores::server);
  secured_.emplace(ServerOptions{.listen = "127.0.0.1:0", .security = security_});
  run_on(Cores::client);
}

}  // namespace tuplegrid::bench
