// As much of S4U as a rank needs to sleep, compute, and replay a trace with actions of its own. It can start no actors.
#pragma once

#include <mpi.h>

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

namespace simgrid {
namespace s4u {

class Actor {
 public:
  static Actor* self() {
    static Actor own;
    return &own;
  }
  long get_pid() const { return sg_actor_self_get_pid(); }
  const std::unordered_map<std::string, std::string>* get_properties() const { return &properties_; }
  const char* get_property(const std::string& key) const {
    const auto found = properties_.find(key);
    return found == properties_.end() ? nullptr : found->second.c_str();
  }

 private:
  std::unordered_map<std::string, std::string> properties_{{"instance_id", "smpirun"},
                                                           {"rank", std::to_string(get_pid() - 1)}};
};

namespace this_actor {
inline void sleep_for(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }
inline void execute(double flops) { smpi_execute_flops(flops); }
inline long get_pid() { return sg_actor_self_get_pid(); }
}  // namespace this_actor

}  // namespace s4u

namespace xbt {
using ReplayAction = std::vector<std::string>;
}
}  // namespace simgrid

using action_fun = std::function<void(simgrid::xbt::ReplayAction&)>;

inline std::map<std::string, action_fun>& mpiemu_own_actions() {
  static std::map<std::string, action_fun> actions;
  return actions;
}

inline void xbt_replay_action_register(const char* name, const action_fun& function) {
  mpiemu_own_actions()[name] = function;
  mpiemu_intercept_replay([](int count, const char* const* fields) {
    const auto own = mpiemu_own_actions().find(fields[1]);
    if (own == mpiemu_own_actions().end()) return 0;
    simgrid::xbt::ReplayAction action(fields, fields + count);
    own->second(action);
    return 1;
  });
}

inline action_fun xbt_replay_action_get(const char* name) {
  if (mpiemu_own_actions().count(name) > 0) return mpiemu_own_actions()[name];
  return [](simgrid::xbt::ReplayAction& action) {
    std::vector<const char*> fields;
    for (const std::string& field : action) fields.push_back(field.c_str());
    mpiemu_replay_line(static_cast<int>(fields.size()), fields.data());
  };
}

inline void xbt_replay_set_tracefile(const std::string& path) { setenv("MPIEMU_REPLAY", path.c_str(), 1); }
