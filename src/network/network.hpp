#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/energy.hpp"
#include "base/host_question.hpp"
#include "engine/event_queue.hpp"
#include "platform/machine.hpp"

namespace mpiemu::network {

enum class Mode : std::uint8_t {
  hybrid,   // small messages queue at links, and bulk transfers share them through SimGrid's solver
  flow,     // everything goes through that solver
  simgrid,  // and through SimGrid's whole engine; a platform that needs this gets it whatever the job says
};

// Where a transfer inside a node finds its data.
enum class Source : std::uint8_t {
  shared_buffer,   // the library's
  senders_memory,  // all who read one rank's memory share its source_bandwidth
  readers_cache,   // likewise, but the data crosses no bus
  evicted,         // as senders_memory, but no cache has it any more
};

// Bytes on their way between two cores: over the interconnect, or through a node's memory.
struct Transfer {
  platform::Location from;
  platform::Location to;
  Bytes bytes = 0;
  Rate limit;    // the most it reaches even alone
  Time delay{};  // added to the route's latency
  Source source = Source::shared_buffer;
};

struct Hop {
  std::string link;
  Rate bandwidth;
  Time latency{};
};

// What a transfer takes on an idle network.
struct Alone {
  Time latency{};
  Time transmission{};
};

struct LinkUse {
  std::string name;
  Bytes bytes = 0;
  double busy_seconds = 0;
};

// The hosts' cores, where SimGrid's engine has them: their speed may change, and their load costs energy.
class Cores {
 public:
  // Keeps one of the node's cores at work for what takes `alone` at its first speed. `done` fires later.
  virtual void execute(int node, Time alone, engine::Event& done) = 0;
  // So many more of them are at work until further notice, or so many fewer.
  virtual void occupy(int node, int more) = 0;
  // NaN for a state that the host does not have, and for its energy if it has no figures for that.
  virtual double ask(int node, HostQuestion question, int state) = 0;

 protected:
  ~Cores() = default;
};

class Network {
 public:
  virtual ~Network() = default;

  // Starts a transfer now. `sent`, if given, fires when the last byte has left, and `arrived` one latency later.
  // Alone, it arrives after delay + the route's latency + bytes / (the least of the limit and the links' rates).
  // Noise and other transfers add to that. Transfers may overtake each other. Neither event fires inside this call.
  virtual void send(const Transfer& transfer, engine::Event* sent, engine::Event& arrived) = 0;

  // A core's own traffic with the memory of its NUMA domain, whose bandwidth must be limited. It loads reads and writes
  // alike, and reaches `limit` at most. `done` does not fire inside this call.
  virtual void use_memory(int node, int core, Bytes bytes, Rate limit, engine::Event& done) = 0;

  // For observers. It also counts the transfer towards busiest_links().
  virtual Alone observe(const Transfer& transfer) = 0;
  virtual std::vector<LinkUse> busiest_links(std::size_t count) = 0;

  virtual std::vector<Hop> route(const platform::Location& from, const platform::Location& to) = 0;
  // That by which a core or a GPU reaches other nodes.
  virtual int adapter_of(const platform::Location& at) const = 0;
  // The links of the interconnect on that route.
  virtual int hop_count(const platform::Location& from, const platform::Location& to) = 0;

  // Whether adaptive routing has had more than one way for any transfer so far.
  virtual bool had_choice_of_ways() const = 0;

  virtual Mode mode() const = 0;
  // Null unless compute must go through them.
  virtual Cores* cores() = 0;
  // For when the job has ended. Nothing without figures for power. Throws Error if a host has failed by then.
  virtual std::optional<Energy> finish(Time end) = 0;
  // On what this mode leaves out of the platform.
  virtual std::vector<std::string> notes() const = 0;
};

// The platform, which must be sized, and the queue outlive the network.
std::unique_ptr<Network> make_network(engine::EventQueue& events, const platform::Platform& platform, Mode mode);
// The same for a job: its ranks are dealt to the adapters, and other users' traffic is drawn from its seed.
std::unique_ptr<Network> make_network(engine::EventQueue& events, const platform::Machine& machine, Mode mode);

// The reader that platform::make_machine asks for.
std::vector<platform::SimGridHost> read_simgrid_hosts(const platform::SimGridFile& file);

}  // namespace mpiemu::network
