// Replays a trace in which "nap" sleeps for 3 s, and every send is made twice.
#include <simgrid/s4u/Actor.hpp>
#include <xbt/replay.hpp>

int main() {
  const int rank = std::stoi(simgrid::s4u::Actor::self()->get_property("rank"));
  smpi_replay_init("replayer", rank, 0);
  xbt_replay_action_register("nap",
                             [](simgrid::xbt::ReplayAction& /*action*/) { simgrid::s4u::this_actor::sleep_for(3); });
  xbt_replay_action_register("send", [send = xbt_replay_action_get("send")](simgrid::xbt::ReplayAction& action) {
    send(action);
    send(action);
  });
  smpi_replay_main(rank, nullptr);
}
