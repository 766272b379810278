#pragma once

#include <optional>
#include <string>
#include <vector>

#include "services/client.hpp"

namespace mpiemu::sim {

// What one rank is waiting for. Ranks are those of MPI_COMM_WORLD.
struct Blockage {
  enum class Kind : std::uint8_t { sending, receiving, collective, locking, finalizing, computing, other, ended };

  Kind kind = Kind::other;
  std::string call;
  std::optional<int> peer;
  int tag = 0;
  std::string communicator;
  const services::CollectiveExecutor::Part* part = nullptr;  // of a collective
  int more = 0;                                              // further requests that it waits for
};

// Of a rank that is in this command.
Blockage blockage_of(services::Communicators& communicators, const services::Client& client, port::Command command);

// Every rank, with like ranks on one line.
std::string describe_ranks(std::vector<Blockage> ranks);
// The same after the wait cycle, if there is one.
std::string describe_deadlock(std::vector<Blockage> ranks);

}  // namespace mpiemu::sim
