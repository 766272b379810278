#pragma once

#include <unordered_map>

#include "observe/observers.hpp"
#include "platform/machine.hpp"
#include "port/port.hpp"
#include "selectors/selection.hpp"
#include "services/collectives/sequence.hpp"
#include "services/window_part.hpp"

namespace mpiemu::services {

// Each communicator has a context for each of these, so that their messages never match each other. The first
// three are port::Topic.
enum class Channel : std::uint8_t { point_to_point, neighbours, partitions, collective, hardware, one_sided };
inline constexpr int channel_count = 6;

// What the simulator knows of a communicator. One is shared by all its ranks.
class Communicator {
 public:
  Communicator(port::CommunicatorId number, port::Group members, std::string label)
      : id(number), group(std::move(members)), name(std::move(label)), holders(group.size()), ordered_(group.size()) {}

  int context(Channel channel) const { return channel_count * id + static_cast<int>(channel); }
  int context(port::Topic topic) const { return context(static_cast<Channel>(topic)); }

  // Ranks may start persistent collectives in any order, so each has a sequence of its own. 0 is that of all others.
  CollectiveSequence& sequence(int persistent = 0) {
    return persistent == 0 ? ordered_ : persistent_.try_emplace(persistent, group.size()).first->second;
  }
  void leave(int persistent, Count number) {
    sequence(persistent).leave(number);
    if (persistent != 0 && sequence(persistent).is_idle()) persistent_.erase(persistent);
  }
  int new_tag() { return static_cast<int>(tags_++ & INT32_MAX); }

  port::CommunicatorId id;
  port::Group group;
  std::string name;
  int holders;                        // ranks that have not freed it
  std::optional<colls::Shape> shape;  // these two are made for the first collective
  std::unique_ptr<selectors::Stack> stack;
  std::vector<colls::Shape> sides;  // and these two for the first between the groups of an inter-communicator
  std::unique_ptr<selectors::Stack> inter_stack;
  std::vector<WindowPart> window;                               // by rank, if it stands for one
  std::map<Count, std::pair<port::CommunicatorId, int>> twins;  // by call, with the ranks that have yet to ask

 private:
  CollectiveSequence ordered_;
  std::map<int, CollectiveSequence> persistent_;
  Count tags_ = 0;
};

// All the communicators of a job.
class Communicators {
 public:
  Communicators(const platform::Machine& machine, selectors::Selection& selection, observe::Observers& observers);

  const std::shared_ptr<Communicator>& find(port::CommunicatorId id, int world_rank) {
    return id == port::world_communicator ? world_ : find_other(id, world_rank);
  }
  const Communicator* find_if_alive(port::CommunicatorId id, int world_rank) {
    return id > port::self_communicator && !others_.contains(id) ? nullptr : find(id, world_rank).get();
  }
  void prepare_for_collectives(Communicator& communicator, int boundary);
  void release(port::CommunicatorId id);

  // What a rank gets from a call to which all have given their keys.
  std::optional<port::Communicator> grant(Communicator& parent, CollectiveInstance& instance, int rank);
  // The communicator that a group's ranks are making among themselves.
  const std::shared_ptr<Communicator>& among(port::CommunicatorId parent, int tag, const port::Group& group,
                                             const ApiFunction* function);
  port::Communicator twin(Communicator& parent, int world_rank, const ApiFunction* function);
  // The communicator with this number in a trace, or null until it is added.
  const Communicator* find_assumed(int number) const;
  const Communicator& assume(int number, port::Group group);

 private:
  struct Forming {
    port::CommunicatorId parent;
    int tag;
    port::CommunicatorId id;
    int missing;
  };

  const std::shared_ptr<Communicator>& find_other(port::CommunicatorId id, int world_rank);
  const std::shared_ptr<Communicator>& add(port::Group group, const char* made_by);

  const platform::Machine* machine_;
  selectors::Selection* selection_;
  observe::Observers* observers_;
  std::shared_ptr<Communicator> world_;
  std::unordered_map<int, std::shared_ptr<Communicator>> selves_;
  std::unordered_map<port::CommunicatorId, std::shared_ptr<Communicator>> others_;
  std::unordered_multimap<int, Forming> forming_;  // by the group's first rank
  std::unordered_map<int, const Communicator*> assumed_;
  port::CommunicatorId next_id_ = port::self_communicator + 1;
};

}  // namespace mpiemu::services
