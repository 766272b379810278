#include "compute/meter.hpp"

namespace mpiemu::compute {

Meter& Meter::of_this_process() {
  static Meter meter;
  return meter;
}

}  // namespace mpiemu::compute
