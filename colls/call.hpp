#pragma once

#include "colls/shape.hpp"
#include "colls/steps.hpp"

namespace mpiemu::colls {

struct Call;

// Chooses an algorithm for a call and runs it. Composite algorithms use it to select again for each inner call.
class Dispatcher {
 public:
  virtual Steps run(const Call& call) = 0;

 protected:
  ~Dispatcher() = default;
};

// One rank's part in one collective call.
struct Call {
  CollectiveArguments arguments;
  int rank = 0;
  const Shape* shape = nullptr;
  Dispatcher* dispatcher = nullptr;
};

}  // namespace mpiemu::colls
