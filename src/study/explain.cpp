#include "study/explain.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/parameter_files.hpp"
#include "transport/transport.hpp"

namespace mpiemu::study {
namespace {

using transport::LoggedStep;
using Mode = MessageCase::Mode;

constexpr int warm_up_messages = 32;

// Two ranks that do nothing but poll, and whose messages have no payload.
class Pair final : transport::RankMemory, transport::Owner, public transport::Observer {
 public:
  Pair(const sim::Job& job, const platform::Machine& machine)
      : network(network::make_network(events, machine, job.network)),
        transport(events, *network, machine, with_parameter_files(job.environment), *this) {}

  transport::Choice exchange(const MessageCase& message, bool synchronous) {
    const transport::Posting receive{{message.from, message.to}, {.size = message.bytes}, this};
    transport::Posting source = receive;
    if (message.devices != MessageCase{}.devices) {
      source.buffer.address = Address{1} << 50;
      transport.devices()->allocate(message.from, source.buffer.address, message.bytes, message.devices[0]);
      transport.devices()->allocate(message.to, 0, message.bytes, message.devices[1]);
    }
    const transport::SendPosting send{source, 0, synchronous, message.mode == Mode::send || message.mode == Mode::ssend,
                                      message.mode == Mode::collective};
    for (const int rank : {message.from, message.to}) transport.processor(rank).set_polling(true);
    transport.receive(receive);
    const transport::Choice choice = transport.send(send);
    events.run();
    return choice;
  }

  engine::EventQueue events;
  std::unique_ptr<network::Network> network;
  transport::Transport transport;
  std::array<Time, 2> completion{};  // by side
  std::vector<LoggedStep> log;
  std::size_t steps_before_delivery = 0;

 private:
  void stepped(const transport::Message& /*message*/, const LoggedStep& step) override { log.push_back(step); }
  void completed(const transport::Message& /*message*/, transport::Side side, Time now) override {
    completion[static_cast<std::size_t>(side)] = now;
    if (side == transport::Side::receiver) steps_before_delivery = log.size();
  }
  void completed(int /*ticket*/, const transport::Receipt& /*receipt*/) override {}
  const std::byte* view(int /*rank*/, Address /*address*/, Bytes /*bytes*/) override { return nullptr; }
  void write(int /*rank*/, Address /*address*/, const std::byte* /*data*/, Bytes /*bytes*/) override {}
};

// Walks back from the delivery through the steps that each ended as the next began.
void sort_steps(const Pair& pair, Time start, Explanation& explanation) {
  Time reached = explanation.received;
  for (std::size_t at = pair.log.size(); at-- > 0;) {
    LoggedStep shifted = pair.log[at];
    shifted.start -= start;
    shifted.end -= start;
    const bool leads_there = at < pair.steps_before_delivery && shifted.end == reached;
    if (leads_there) reached = shifted.start;
    (leads_there ? explanation.steps : explanation.beside).push_back(shifted);
  }
  std::ranges::reverse(explanation.steps);
  std::ranges::reverse(explanation.beside);
}

std::string place_of(const platform::Machine& machine, const platform::Location& at) {
  const platform::Node& node = machine.platform.node;
  return fmt::format("{}, socket {}{}, core {}{}", machine.platform.node_name(at.node), at.socket,
                     node.numa_domains == 1 ? "" : fmt::format(", domain {}", node.domain_of(at.core)), at.core,
                     at.device < 0 ? "" : fmt::format(", GPU {}", at.device));
}

// Data that is staged passes through the hosts at both ends.
std::vector<network::Hop> route_of(network::Network& network, std::vector<platform::Location> stops,
                                   const std::vector<LoggedStep>& log) {
  for (const auto& [copy, end] : {std::pair("copy from the GPU", 0), {"copy to the GPU", 1}}) {
    if (std::ranges::find(log, copy, &LoggedStep::what) == log.end()) continue;
    stops.insert(end == 0 ? stops.begin() + 1 : stops.end() - 1, end == 0 ? stops.front() : stops.back())->device = -1;
  }
  std::vector<network::Hop> hops;
  for (std::size_t at = 1; at < stops.size(); ++at)
    std::ranges::copy(network.route(stops[at - 1], stops[at]), std::back_inserter(hops));
  return hops;
}

}  // namespace

Explanation explain(const sim::Job& job, const MessageCase& message) {
  const platform::Machine machine = sim::machine_for(job);
  if (const int highest = std::max(message.from, message.to); highest >= std::ssize(machine.ranks)) {
    throw Error("there is no rank {} among {} ranks", highest, machine.ranks.size());
  }
  const int gpus = machine.platform.gpus ? machine.platform.gpus->count : 0;
  if (const int highest = std::ranges::max(message.devices); highest >= gpus)
    throw Error("there is no GPU {}; a node of {} has {}", highest, machine.platform.name, gpus);
  Pair pair(job, machine);
  const bool synchronous = message.mode == Mode::ssend || (job.no_eager && message.mode != Mode::collective);
  for (int sent = 0; sent < warm_up_messages && !message.first; ++sent) pair.exchange(message, synchronous);

  pair.transport.set_observer(&pair);
  const Time start = pair.events.now();
  const transport::Choice choice = pair.exchange(message, synchronous);

  platform::Location from = machine.ranks[message.from];
  platform::Location to = machine.ranks[message.to];
  std::tie(from.device, to.device) = std::tuple_cat(message.devices);
  const auto distance = pair.transport.distance(message.from, message.to);
  const platform::NearPath* const near =
      distance == platform::Distance::same_socket ? near_path_between(machine.platform, from, to) : nullptr;
  const std::set<std::string>& settings = pair.transport.settings().changed;
  Explanation explanation{.platform = machine.platform.name,
                          .from = place_of(machine, from),
                          .to = place_of(machine, to),
                          .path = std::string(near != nullptr ? near->name : name_of(distance)),
                          .route = route_of(*pair.network, {from, to}, pair.log),
                          .protocol = (near != nullptr ? near->path : machine.platform.path(distance)).protocol,
                          .choice = choice,
                          .settings = {settings.begin(), settings.end()},
                          .received = pair.completion[1] - start,
                          .sent = pair.completion[0] - start};
  sort_steps(pair, start, explanation);
  return explanation;
}

}  // namespace mpiemu::study
