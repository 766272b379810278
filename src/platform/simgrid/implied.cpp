#include "platform/simgrid/implied.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "platform/simgrid/settings.hpp"

namespace mpiemu::platform {
namespace {

using Overrides = std::vector<std::string>;

// A value with the layer that gave it last. The layers have not been validated yet.
struct Given {
  Json value;
  std::size_t layer = 0;
};

Given last_given(const std::vector<Layer>& layers, const Json::json_pointer& key) {
  Given given;
  for (std::size_t at = 0; at < layers.size(); ++at) {
    const Json& values = *layers[at].values;
    if (values.contains(key)) given = {values.at(key), at};
    if (values.contains(key.parent_pointer()) && values.at(key.parent_pointer()).is_null()) given = {};
  }
  return given;
}

Given topology_of(const std::vector<Layer>& layers) {
  return last_given(layers, Json::json_pointer("/network/topology"));
}

Survey add_layer_of_file(std::vector<Layer>& layers) {
  const Given file = last_given(layers, Json::json_pointer("/network/file"));
  if (!file.value.is_string() || topology_of(layers).value != "simgrid") return {};
  Survey survey = survey_of(file.value);
  Json values = Json::object();
  if (!survey.config.empty()) values["simgrid"] = survey.config;
  // SMPI counts a rank that waits as idle.
  if (survey.has_power) values["power"]["ranks_poll"] = false;
  layers.insert(layers.begin() + static_cast<std::ptrdiff_t>(file.layer), {file.value, std::make_shared<Json>(values)});
  return survey;
}

std::map<std::string, Given> settings_of(const std::vector<Layer>& layers) {
  std::map<std::string, Given> settings;
  for (const Layer& layer : layers) {
    if (!layer.values->contains("simgrid") || !layer.values->at("simgrid").is_object()) continue;
    for (const auto& member : layer.values->at("simgrid").items())
      settings[member.key()] = last_given(layers, Json::json_pointer("/simgrid") / member.key());
  }
  std::erase_if(settings, [](const auto& entry) { return entry.second.value.is_null(); });
  return settings;
}

bool names_own_protocols(const Layer& layer) {
  const Json protocols = layer.values->value("protocols", Json::object());
  return protocols.size() > protocols.count("in_node") + protocols.count("between_nodes");
}

Overrides smpi_protocol() {
  Overrides overrides{"protocols.in_node.model=smpi", "protocols.between_nodes.model=smpi"};
  for (const std::string_view path : distance_names)
    overrides.push_back(fmt::format("paths.{}.protocol={}", path, path == "other_node" ? "between_nodes" : "in_node"));
  return overrides;
}

// Whoever names no model gets only the corrections that they ask for.
void settle_model(bool as_smpi, std::map<std::string, std::string>& settings) {
  if (settings.contains("network/model")) return;
  if (as_smpi || (!settings.contains("network/bandwidth-factor") && !settings.contains("network/latency-factor"))) {
    settings["network/model"] = "SMPI";
    if (!as_smpi) settings.insert({{"smpi/bw-factor", "0:1"}, {"smpi/lat-factor", "0:1"}});
  } else {
    settings["network/model"] = "CM02";
  }
  if (!as_smpi) settings.insert({{"network/crosstraffic", "0"}, {"network/TCP-gamma", "1e30"}});
}

class Implication {
 public:
  explicit Implication(std::vector<Layer>& layers) : layers_(layers), implied_{add_layer_of_file(layers)} {}

  Implied work_out() {
    implied_.notes = implied_.survey.notes;
    implied_.engine.reason = implied_.survey.needs_engine;
    const Given as_smpi = last_given(layers_, Json::json_pointer("/as_smpi"));
    if (as_smpi.value == true) {
      protocol_layer_ = as_smpi.layer;
      own_model_ = "it is run as SMPI would";
      by_layer_[as_smpi.layer] = {"mpi.selector=smpi"};
    }
    for (const auto& [key, given] : settings_of(layers_)) {
      if (key == "network/model" && as_smpi.value == true && given.layer < as_smpi.layer) {
        if (given.value != "SMPI")
          implied_.notes.push_back(origin(key, given.layer) + " has no effect, as under SMPI's smpirun");
      } else {
        read_setting(key, given);
      }
    }
    const auto chooses_algorithms = [](const Setting& setting) {
      return setting.key.starts_with("smpi/") && !setting.overrides.empty() &&
             (setting.overrides[0].starts_with("mpi.selector") || setting.overrides[0].starts_with("mpi.algorithms"));
    };
    if (as_smpi.value == true && std::ranges::any_of(settings_, chooses_algorithms))
      implied_.notes.emplace_back(
          "the selectors and algorithms that are named follow the real libraries, so SMPI's times for them may differ");
    if (protocol_layer_) std::ranges::copy(smpi_protocol(), std::back_inserter(by_layer_[*protocol_layer_]));
    for (const Setting& setting : settings_) place(setting);
    for (const auto& [layer, overrides] : by_layer_) {
      Json values = *read_overrides(overrides).values;
      values.update(*layers_[layer].values, /*merge_objects=*/true);
      *layers_[layer].values = std::move(values);
    }
    if (own_model_.empty()) {
      implied_.engine.settings.clear();
    } else {
      settle_model(as_smpi.value == true, implied_.engine.settings);
      implied_.engine.reason = own_model_;
    }
    return std::move(implied_);
  }

 private:
  struct Setting {
    std::string key;
    std::size_t layer;
    Overrides overrides;
  };

  std::string origin(const std::string& key, std::size_t layer) const {
    return layer + 1 == layers_.size() ? "SimGrid's setting " + key : layers_[layer].source + ": " + key;
  }

  void read_setting(const std::string& key, const Given& given) {
    const std::string value = given.value.is_string() ? given.value.get<std::string>() : json_text(given.value);
    std::optional<Counterpart> counterpart;
    try {
      counterpart = counterpart_of(key, value);
    } catch (const Error& error) {
      throw Error("{}: {}", origin(key, given.layer), error.what());
    }
    if (!counterpart)
      return implied_.notes.push_back(fmt::format("{}:{} has no effect", origin(key, given.layer), value));
    if (key == "path") implied_.profile_folder = value;
    implied_.survey.has_loopback |= key.starts_with("network/loopback");
    if (counterpart->is_for_engine) implied_.engine.settings[key] = value;
    if (counterpart->needs_engine && own_model_.empty()) own_model_ = "it sets " + key;
    if (counterpart->needs_smpi_protocol) protocol_layer_ = std::max(protocol_layer_.value_or(0), given.layer);
    settings_.push_back({key, given.layer, counterpart->overrides});
  }

  // The choice of SMPI's protocol and selector must not hide what a lower layer has set for them.
  void place(const Setting& setting) {
    for (const std::string& assignment : setting.overrides) {
      const bool is_of_a_protocol = assignment.starts_with("protocols.");
      const bool is_of_a_file = assignment.starts_with("network.link.");
      if ((is_of_a_protocol && !protocol_layer_ && std::ranges::any_of(layers_, names_own_protocols)) ||
          (is_of_a_file && topology_of(layers_).value != "simgrid"))
        return implied_.notes.push_back(origin(setting.key, setting.layer) + " has no effect on this platform");
      const bool is_lifted = is_of_a_protocol || assignment.starts_with("mpi.selector");
      // A file's own layer comes before the one that chooses its topology.
      const std::size_t least = is_of_a_file ? topology_of(layers_).layer : is_lifted ? protocol_layer_.value_or(0) : 0;
      by_layer_[std::max(setting.layer, least)].push_back(assignment);
    }
  }

  std::vector<Layer>& layers_;
  Implied implied_;
  std::vector<Setting> settings_;
  std::map<std::size_t, Overrides> by_layer_;
  std::optional<std::size_t> protocol_layer_;  // that chooses SMPI's protocol
  std::string own_model_;                      // why SimGrid's model of the network is to be used
};

}  // namespace

Implied add_implied_keys(std::vector<Layer>& layers) { return Implication(layers).work_out(); }

}  // namespace mpiemu::platform
