#include "network/simgrid/engine.hpp"

#include <algorithm>
#include <utility>

namespace mpiemu::network {
namespace {

std::vector<std::string> settings_for(std::map<std::string, std::string> settings) {
  // SimGrid's own models rescale links, load the way back, and favour short routes. With no latency paid, they do not.
  if (settings.empty()) {
    settings = {{"network/model", "CM02"},
                {"network/crosstraffic", "0"},
                {"network/TCP-gamma", "1e30"},
                {"network/latency-factor", "0"}};
  }
  // Each guard page would take two of the mappings that a process may have.
  settings["contexts/guard-size"] = "0";
  std::vector<std::string> list;
  for (const auto& [key, value] : settings) list.push_back(fmt::format("{}:{}", key, value));
  return list;
}

}  // namespace

SimGridEngine::SimGridEngine(engine::EventQueue& events, const SimGridInput& input, const EngineSetup& setup,
                             std::map<std::string, std::string> settings)
    : events_(events), helper_(input, "engine", settings_for(std::move(settings))) {
  helper_.channel().put(setup);
}

int SimGridEngine::name_host(const std::string& name, bool has_ranks) {
  helper_.channel().put(Order::name_host, name, has_ranks);
  return hosts_++;
}

int SimGridEngine::name_link(const std::string& name, bool is_cable) {
  helper_.channel().put(Order::name_link, name, is_cable);
  return links_++;
}

template <typename... Values>
void SimGridEngine::await(Values&... values) try {
  helper_.channel().flush();
  helper_.channel().get(values...);
} catch (const Channel::Closed&) {
  throw helper_.failure();
}

void SimGridEngine::skip_to(Time time) {
  if (time > clock_) helper_.channel().put(Order::skip_to, clock_ = time);
}

int SimGridEngine::open(Listener& listener) {
  if (!std::exchange(is_due_, true)) events_.schedule(events_.now(), *this);
  if (free_ids_.empty()) {
    free_ids_.push_back(static_cast<int>(listeners_.size()));
    listeners_.emplace_back();
  }
  const int id = free_ids_.back();
  free_ids_.pop_back();
  listeners_[id] = &listener;
  return id;
}

void SimGridEngine::fire() {
  for (const Ended& each : std::exchange(ended_, {})) {
    free_ids_.push_back(each.id);
    listeners_[each.id]->ended(each.latency);
  }
  is_due_ = free_ids_.size() < listeners_.size();
  if (!is_due_) return;
  const Time next = events_.next_time();
  if (next > events_.now()) {
    // Short of the limit, so that latencies can still be added.
    const Time until = std::min<Time>(next, std::chrono::days{105});
    Time reached{};
    order(Order::advance, until);
    await(reached, ended_);
    if (ended_.empty() && until < next) engine::EventQueue::refuse_time();
    clock_ = ended_.empty() ? until : std::clamp(reached, events_.now(), until);
  }
  events_.schedule(std::max(clock_, events_.now()), *this);
}

double SimGridEngine::ask(int host, HostQuestion question, int state) {
  double answer = 0;
  order(Order::ask, host, question, state);
  await(answer);
  return answer;
}

Energy SimGridEngine::finish(Time end) {
  Energy energy;
  skip_to(end);
  helper_.channel().put(Order::finish);
  await(energy);
  return energy;
}

}  // namespace mpiemu::network
