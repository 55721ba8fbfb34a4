#include "text/plan_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "plan/node_figures.hpp"
#include "text/node_text.hpp"
#include "text/originals.hpp"
#include "text/plan_notes.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kLevelWidth = 3;
constexpr size_t kMostLevels = 48;
constexpr size_t kLeastLevels = 4;
constexpr size_t kRoomForLabel = 38;
// A subtree no taller than this is finished in place, past the limit.
constexpr int32_t kShortSubtree = 2;

using Cells = std::array<std::string, 1 + kFigureNames.size()>;  // the node's id, then its figures

class TreeWriter {
 public:
  TreeWriter(const Query& query, std::span<const Finding> findings, const Terminal& terminal)
      : plan_(query.plan), terminal_(terminal), originals_(query.plan), notes_(query, findings) {
    measure_columns();
    measure_heights();
  }

  std::string write() {
    Cells titles{"node"};
    std::ranges::copy(kFigureNames, titles.begin() + 1);
    text_ = terminal_.paint(Colour::faint, gutter(titles, false) + "operator") + "\n";
    for (continued_ = {unwrapped(plan_, 0)}; !continued_.empty();) {
      write_tree(continued_.extract(continued_.begin()).value());
      if (!continued_.empty()) text_ += '\n';
    }
    const std::vector<PlanNote> rest = notes_.take_rest();
    if (!rest.empty()) text_ += "\n" + terminal_.paint(Colour::bold, "On no operator above:") + "\n";
    for (const auto& [colour, note] : rest)
      text_ += "  " + terminal_.paint(colour, wrapped(note, terminal_.width, 2)) + "\n";
    return std::move(text_);
  }

 private:
  struct Branch {
    NodeIndex node;
    std::string lead;   // on its own line
    std::string below;  // on the lines under it
  };

  static Cells cells_of(const Node& node) {
    Cells cells{node.id ? fmt::to_string(*node.id) : ""};
    std::ranges::move(node_figures(node), cells.begin() + 1);
    return cells;
  }

  // A column that no node fills is left out.
  void measure_columns() {
    widths_[0] = std::string_view("node").size();
    for (const Node& node : plan_.nodes) {
      const Cells cells = is_wrapper(node) ? Cells{} : cells_of(node);
      for (size_t column = 0; column < cells.size(); ++column) {
        if (cells[column].empty()) continue;
        const size_t title = column == 0 ? 0 : kFigureNames[column - 1].size();
        widths_[column] = std::max({widths_[column], cells[column].size(), title});
      }
    }
    gutter_width_ = gutter({}, false).size();
    const size_t room = terminal_.width - std::min(terminal_.width, gutter_width_ + kRoomForLabel);
    levels_ = terminal_.width == 0 ? kMostLevels : std::clamp(room / kLevelWidth, kLeastLevels, kMostLevels);
  }

  void measure_heights() {
    heights_.resize(plan_.nodes.size());
    for (NodeIndex index = plan_.size() - 1; index > 0; --index) {
      int32_t& parent = heights_[plan_[index].parent];
      parent = std::max(parent, heights_[index] + (is_wrapper(plan_[index]) ? 0 : 1));
    }
  }

  void write_tree(NodeIndex root) {
    std::vector<Branch> pending{{.node = root}};
    while (!pending.empty()) {
      const Branch branch = std::move(pending.back());
      pending.pop_back();
      const Node& node = plan_[branch.node];
      const Cells id_only{cells_of(node).front()};
      if (const NodeIndex original = originals_.of(branch.node); original != kNoNode) {
        const auto id = plan_[original].id;
        write_node(branch, id_only, id ? fmt::format("(see node {})", *id) : "(drawn elsewhere)");
      } else if (branch.lead.size() >= levels_ * kLevelWidth && heights_[branch.node] > kShortSubtree) {
        write_node(branch, id_only, "(see below)");
        continued_.insert(branch.node);
      } else {
        const std::string above =
            branch.lead.empty() ? "" : branch.lead.substr(0, branch.lead.size() - kLevelWidth) + "|  ";
        write_notes(above, notes_.take_stages(node));
        write_node(branch, cells_of(node), node_detail(node));
        write_notes(branch.below, notes_.take_findings(node));
        write_facts(branch);
        push_children(branch, pending);
      }
    }
  }

  // Like Spark, draws subqueries first and one level further in.
  void push_children(const Branch& parent, std::vector<Branch>& pending) const {
    const auto push = [&](std::span<const NodeIndex> siblings, const std::string& indent) {
      for (size_t sibling = siblings.size(); sibling-- > 0;) {
        const bool last = sibling + 1 == siblings.size();
        pending.push_back({.node = unwrapped(plan_, siblings[sibling]),
                           .lead = indent + (last ? "+- " : ":- "),
                           .below = indent + (last ? "   " : ":  ")});
      }
    };
    const std::span children = plan_[parent.node].children;
    const size_t inputs = inputs_of(plan_, parent.node).size();
    push(children.first(inputs), parent.below);
    push(children.subspan(inputs), parent.below + (inputs > 0 ? ":  " : "   "));
  }

  void write_node(const Branch& branch, const Cells& cells, const std::string& detail) {
    const Node& node = plan_[branch.node];
    std::string mark;
    if (node.codegen_id) mark = *node.codegen_id == 0 ? "*" : fmt::format("*({}) ", *node.codegen_id);
    const std::string name = node_name(node);
    const size_t used = branch.lead.size() + mark.size() + display_width(name) + 1;
    text_ +=
        gutter(cells, true) + terminal_.paint(Colour::faint, branch.lead + mark) + terminal_.paint(Colour::bold, name);
    if (!detail.empty()) text_ += " " + fitted(detail, used);
    text_ += '\n';
  }

  void write_facts(const Branch& branch) {
    const std::string indent = branch.below + "     ";
    for (const std::string& fact : node_facts(plan_[branch.node])) {
      text_ += gutter({}, false) + terminal_.paint(Colour::faint, indent + fitted(fact, indent.size())) + "\n";
    }
  }

  void write_notes(const std::string& indent, const std::vector<PlanNote>& notes) {
    for (const auto& [colour, note] : notes) {
      text_ += gutter({}, false) + terminal_.paint(Colour::faint, indent) +
               terminal_.paint(colour, fitted(note, indent.size())) + "\n";
    }
  }

  [[nodiscard]] std::string fitted(const std::string& text, size_t used) const {
    if (terminal_.width == 0) return text;
    return shortened(text, terminal_.width - std::min(terminal_.width - 1, gutter_width_ + used));
  }

  [[nodiscard]] std::string gutter(const Cells& cells, bool painted) const {
    constexpr std::array kInks{Colour::blue, Colour::plain, Colour::plain, Colour::plain, Colour::yellow};
    std::string text;
    for (size_t column = 0; column < cells.size(); ++column) {
      if (widths_[column] == 0) continue;
      text.append(widths_[column] - cells[column].size(), ' ');
      text += terminal_.paint(painted ? kInks[column] : Colour::plain, cells[column]) + "  ";
    }
    return text;
  }

  const Plan& plan_;
  const Terminal& terminal_;
  Originals originals_;
  PlanNotes notes_;
  std::array<size_t, std::tuple_size_v<Cells>> widths_{};
  size_t gutter_width_ = 0;
  size_t levels_ = 0;
  std::vector<int32_t> heights_;  // in drawn levels below each node
  std::set<NodeIndex> continued_;
  std::string text_;
};

}  // namespace

std::string plan_tree(const Query& query, std::span<const Finding> findings, const Terminal& terminal) {
  return query.plan.nodes.empty() ? "The log has no plan for this execution.\n"
                                  : TreeWriter(query, findings, terminal).write();
}

}  // namespace sparkwatch
