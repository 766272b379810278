#pragma once

#include "calibrate/readers/series.hpp"

namespace mpiemu::calibrate {

// What the comments of OSU, IMB and their kin say of the table that follows them.
class Heading {
 public:
  enum class Line : std::uint8_t { other, detail, title };

  // Throws Error.
  Line read(const std::string& line);
  // A title serves one table, or with OSU one for each datatype.
  void begin_table();

  std::string title;     // empty if there is none
  Setup setup;           // without a pattern unless the title's is known
  std::string obstacle;  // why the table cannot be used, although its pattern may be known
  int waiting_ranks = 0;

 private:
  void forget();
  void take_osu_title(const std::string& library, const std::string& name, double version);
  void take_imb_title(const std::string& name);
  void read_imb_options(const std::string& command);
  bool read_detail(const std::string& line);

  bool has_served_ = false;
  bool has_topology_ = false;
  // These hold for all tables of a run of IMB.
  int imb_year_ = 0;
  Loop imb_loop_{.suite = Loop::Suite::imb};
  std::array<Bytes, 2> imb_type_sizes_{};  // of messages, and of reductions
  std::string imb_obstacle_;
};

}  // namespace mpiemu::calibrate
