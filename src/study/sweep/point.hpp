#pragma once

#include "compute/origin.hpp"
#include "observe/result.hpp"
#include "sim/job.hpp"

namespace mpiemu::study {

// One run of a sweep, and the facts that decide it: each with a name such as "the file in.dat", and a checksum.
class SweepPoint {
 public:
  using Clock = std::filesystem::file_time_type::clock;

  SweepPoint(sim::Job its_job, std::vector<std::string> its_program)
      : job(std::move(its_job)), program(std::move(its_program)) {}

  bool is_trace() const;

  // Of a run that began at `start`: all that decided its result, or only what decided its compute times.
  compute::Origin facts_of_result(const observe::Result& result, Clock::time_point start) const;
  compute::Origin facts_of_compute(const observe::Result& result, Clock::time_point start) const;
  // The first that no longer holds, or nothing.
  std::optional<std::string> find_change(compute::Origin facts) const;

  // With what its command and scripts name.
  compute::Inputs inputs_of(const observe::Result& result) const;

  sim::Job job;
  std::vector<std::string> program;

 private:
  compute::Origin facts_of_program(const observe::Result& result, Clock::time_point start) const;
  compute::Origin facts_of_model() const;
  compute::Origin facts_of_placement() const;
  compute::Circumstances circumstances() const;

  mutable Environment environment_;
};

}  // namespace mpiemu::study
