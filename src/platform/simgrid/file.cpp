#include "platform/simgrid/file.hpp"

#include <algorithm>

#include "platform/simgrid/implied.hpp"

namespace mpiemu::platform {
namespace {

LinkChange read_change(const Field& keys, std::string pattern) {
  LinkChange change{std::move(pattern), keys.origin()};
  if (const Field bandwidth = keys["bandwidth"]) {
    change.bandwidth = bandwidth.rate();
    if (!change.bandwidth->limited()) throw bandwidth.error("a link of a SimGrid platform needs a figure");
  }
  if (keys["latency"]) change.latency = keys["latency"].time();
  return change;
}

bool describes_messages_in_a_node(const Field& paths) {
  return std::ranges::any_of(
      std::array{"self", "same_socket", "same_node", "same_l3", "same_numa"},
      [&](const char* path) { return paths[path]["latency"].is_given() || paths[path]["bandwidth"].is_given(); });
}

}  // namespace

SimGridFile read_simgrid_file(const Field& root, std::vector<std::string>& notes) {
  const Field network = root["network"];
  const Implied& implied = root.document().implied();
  const Survey& survey = implied.survey;
  SimGridFile file{.path = network["file"].text(),
                   .profile_folder = implied.profile_folder,
                   .has_link_profiles = survey.has_link_profiles,
                   .loopback_links = survey.loopback_links,
                   .cables = read_change(network, "*"),
                   .bandwidth_scale = network["bandwidth_scale"].number(),
                   .latency_scale = network["latency_scale"].number()};
  for (const std::string& name : network["link"].names())
    file.changes.push_back(read_change(network["link"][name], name));

  const bool offers_loopback = survey.has_loopback || (root["as_smpi"] && root["as_smpi"].boolean());
  file.uses_loopback = network["loopback"] ? network["loopback"].boolean()
                                           : offers_loopback && !describes_messages_in_a_node(root["paths"]);
  if (offers_loopback && !file.uses_loopback && !network["loopback"])
    notes.push_back(file.path + ": its loopback links have no effect, since paths describes messages in a node");
  if ((file.cables.bandwidth || file.cables.latency) && survey.has_backbone) {
    notes.push_back(file.path + ": backbones and limiters keep their figures; network.link.*_backbone and " +
                    "network.bandwidth_scale change them");
  }
  if (survey.has_coordinates && (file.cables.latency || file.latency_scale != 1))
    notes.push_back(file.path + ": the latency between its coordinates is no link's, and stays as it is");
  if (survey.has_link_profiles && !is_compiled_platform(file.path) && file.changes_links())
    notes.push_back(file.path + ": a link with a profile keeps what it is set to only until that next changes it");
  return file;
}

}  // namespace mpiemu::platform
