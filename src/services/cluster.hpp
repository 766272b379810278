#pragma once

#include "base/folding.hpp"
#include "host/host.hpp"
#include "observe/observers.hpp"
#include "selectors/nccl/variables.hpp"
#include "services/collectives/hardware.hpp"
#include "services/communicator.hpp"
#include "transport/transport.hpp"

namespace mpiemu::services {

// The simulated machine with its MPI library: all that the services of one run work on.
class Cluster final : engine::Event {
 public:
  struct Options {
    network::Mode network;
    std::string selector;  // empty for the platform's own
    std::vector<std::string> algorithms;
    const Environment& environment;
    bool no_eager;
    bool folds_memory;
  };

  struct Failure {
    int status;
    std::string message;
    Time time;
  };

  // Throws Error for a malformed setting.
  Cluster(platform::Machine sized, host::Host& ranks_host, const Options& options);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  const platform::Platform& platform() const { return machine.platform; }
  int size() const { return static_cast<int>(machine.ranks.size()); }

  // Such memory holds no data worth moving.
  bool is_folded(Address address) const { return folding::covers(address) && folds_memory_; }
  void start_folding() { folds_memory_ = true; }

  // `counted` says whether it is the program's own traffic.
  void send(const transport::SendPosting& posting, bool counted) {
    const transport::Envelope& envelope = posting.envelope;
    if (counted) observers.tell(&observe::Observer::sent, envelope.source, envelope.destination, posting.buffer.size);
    transport.send(posting, counted);
  }

  // Data that moves without being a message.
  void transfer(const network::Transfer& what, engine::Event& arrived, engine::Event* sent = nullptr) {
    if (observers.follow_messages()) network->observe(what);
    network->send(what, sent, arrived);
  }

  // What the network's own hardware takes for a collective. Throws Error if it has none.
  Time hardware_time(Collective collective, Bytes bytes);

  // Ends the run. Only the first failure counts.
  void fail(int status, std::string message);

  host::Host& host;
  const platform::Machine machine;
  const std::string selector;
  const bool no_eager;  // every standard send waits for its receive
  observe::Observers observers;
  engine::EventQueue events;
  std::unique_ptr<network::Network> network;
  transport::Transport transport;
  selectors::Selection selection;
  const selectors::nccl::Variables nccl_variables;  // none on a platform without GPUs
  Communicators communicators;

  // What a function of the program's takes that ran for so many of the host's picoseconds; unset without compute.
  std::function<Time(int rank, Address function, double host_picoseconds)> time_of_callback;

  std::optional<Failure> failure;
  std::map<std::string, std::string> notes;  // one on each subject

 private:
  void fire() override { events.stop(); }

  bool folds_memory_;
  std::optional<HardwareCollectives> hardware_;
};

}  // namespace mpiemu::services
