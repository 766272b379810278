#pragma once

#include <map>

#include "rank/batching_port.hpp"
#include "sim/observers/critical_path.hpp"

namespace mpiemu::sim {

// Gathers what a report shows.
class Analysis final : public transport::Observer {
 public:
  explicit Analysis(int ranks);

  // A null function stands for compute or sleep.
  void spent(int rank, const rank::Function* function, Time start, Time end);
  void finished(int rank, Time now) { path_.finished(rank, now); }
  trace::Details details(const rank::PortContext& ports, network::Network& network, Time end);

 private:
  void posted(const transport::Message& message, Time now) override { path_.posted(message, now); }
  void carried(const transport::Message& message, const transport::Choice& choice) override;
  void stepped(const transport::Message& message, const transport::LoggedStep& step) override {
    path_.stepped(message, step);
  }
  void completed(const transport::Message& message, transport::Side side, Time now) override {
    path_.completed(message, side, now);
  }
  void gone(const transport::Message& message) override { path_.gone(message); }

  void add_span(std::size_t lane, const rank::Function& function, double start, double end);

  CriticalPath path_;
  trace::Details details_;
  int ranks_per_lane_;
  std::vector<double> shortest_span_;  // by lane
  std::unordered_map<const rank::Function*, double> site_seconds_;
  std::map<std::pair<const platform::Path*, const char*>, std::vector<Count>> sizes_;
};

}  // namespace mpiemu::sim
