#pragma once

namespace mpiemu {

// In joules.
struct Energy {
  double hosts = 0;               // that have ranks
  double links = 0;               // that their transfers crossed
  double unused = 0;              // the rest of a SimGrid platform, meanwhile
  int hosts_without_figures = 0;  // among those with ranks

  double of_job() const { return hosts + links; }
};

}  // namespace mpiemu
