#pragma once

#include "sim/job.hpp"
#include "transport/protocol.hpp"

namespace mpiemu::study {

struct MessageCase {
  enum class Mode : std::uint8_t { send, isend, ssend, collective };
  int from = 0;
  int to = 1;
  Bytes bytes = 0;
  Mode mode = Mode::send;
  bool first = false;  // rather than one of many between the two, for which a library may set up a faster way
  std::array<int, 2> devices{-1, -1};  // the GPUs that hold the two buffers, if any
};

// One message on an idle machine, with its receive already posted. Times count from the start of the send.
struct Explanation {
  std::string platform;
  std::string from;  // where each rank lies
  std::string to;
  std::string path;  // a key of the platform's paths
  std::vector<network::Hop> route;
  std::string protocol;
  transport::Choice choice;
  std::vector<std::string> settings;
  std::vector<transport::LoggedStep> steps;   // one after the other, until the receive completes
  std::vector<transport::LoggedStep> beside;  // all other steps
  Time received{};
  Time sent{};
};

// Throws Error.
Explanation explain(const sim::Job& job, const MessageCase& message);

}  // namespace mpiemu::study
