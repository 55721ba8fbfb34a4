#include "events/plan_tree.hpp"

#include <cstring>

#include "events/json.hpp"
#include "model/text.hpp"

namespace sparkwatch::events {
namespace {

constexpr size_t kDeepestPlan = 20'000;

// Vendors' and connectors' own types are added up like counts.
Unit unit_of(Key type) {
  if (type == "size") return Unit::bytes;
  if (type == "timing") return Unit::ms;
  if (type == "nsTiming") return Unit::ns;
  return type == "average" ? Unit::ratio : Unit::count;
}

void read_metrics(Value& metrics, Node& node) {
  node.metrics.reserve(metrics.count_elements());
  for (Object declared : metrics.get_array()) {
    Metric& metric = node.metrics.emplace_back();
    each_field(declared, [&](Key key, Value& value) {
      if (key == "name") metric.name = trimmed(text(value));
      if (key == "accumulatorId") metric.accumulator = integer(value);
      if (key == "metricType") metric.unit = unit_of(value.get_raw_json_string());
    });
  }
}

void read_detail(Key key, Value& value, Node& node) {
  if (key == "nodeName") {
    node.name = trimmed(text(value));
  } else if (key == "simpleString") {
    node.text = text(value);
    if (node.text.starts_with("SetCommand ")) node.text = "SetCommand";  // a property's value can be a password
  } else if (key == "metrics" && !value.is_null()) {
    read_metrics(value, node);
  } else if (key == "metadata" && !value.is_null()) {
    for (simdjson::ondemand::field entry : value.get_object()) {
      const std::string_view name = entry.unescaped_key();
      if (entry.value().type() != simdjson::ondemand::json_type::string) continue;
      node.metadata.emplace_back(name, text(entry.value()));
    }
  }
}

// A guess, since a vector of nodes that has to grow holds them all twice for a moment.
size_t count_operators(std::string_view line) {
  constexpr std::string_view kKey = R"("nodeName")";
  constexpr size_t kWorthCounting = size_t{4} << 20;
  size_t count = 0;
  if (line.size() < kWorthCounting) return count;
  while (const void* found = memmem(line.data(), line.size(), kKey.data(), kKey.size())) {
    line.remove_prefix(static_cast<const char*>(found) - line.data() + kKey.size());
    ++count;
  }
  return count;
}

// Walks with a stack of its own, since plans can be deeper than a thread's stack allows.
class TreeReader {
 public:
  [[gnu::flatten]] Plan read(Object root, size_t operators) {
    plan_.nodes.reserve(operators);
    enter(root, kNoNode);
    while (!stack_.empty()) (stack_.back().in_children ? next_child() : next_field());
    return std::move(plan_);
  }

 private:
  struct Frame {
    NodeIndex node = 0;
    simdjson::ondemand::object_iterator field;
    simdjson::ondemand::array_iterator child;
    bool in_children = false;
  };

  void enter(Object object, NodeIndex parent) {
    if (stack_.size() == kDeepestPlan) throw simdjson::simdjson_error(simdjson::DEPTH_ERROR);
    if (parent != kNoNode) plan_[parent].children.push_back(plan_.size());
    stack_.push_back({.node = plan_.size(), .field = object.begin()});
    plan_.nodes.push_back({.parent = parent});
  }

  // simdjson's iterators ignore what they are compared with: each knows its own end.
  void next_field() {
    Frame& frame = stack_.back();
    if (frame.field == simdjson::ondemand::object_iterator()) {
      plan_[frame.node].subtree_end = plan_.size();
      stack_.pop_back();
      if (!stack_.empty()) ++stack_.back().child;
      return;
    }
    simdjson::ondemand::field field = *frame.field;
    if (field.key() == "children" && !field.value().is_null()) {
      frame.child = field.value().get_array().value().begin();
      frame.in_children = true;
      return;
    }
    read_detail(field.key(), field.value(), plan_[frame.node]);
    ++frame.field;
  }

  void next_child() {
    Frame& frame = stack_.back();
    if (frame.child != simdjson::ondemand::array_iterator()) return enter((*frame.child).get_object(), frame.node);
    frame.in_children = false;
    ++frame.field;
  }

  Plan plan_;
  std::vector<Frame> stack_;
};

}  // namespace

std::variant<Plan, BadLine> read_plan_tree(const std::string& plan) {
  // A copy of the string would have lost its padding.
  if (plan.capacity() < plan.size() + simdjson::SIMDJSON_PADDING) return read_plan_tree(plan_copy(plan));
  simdjson::ondemand::parser parser;
  try {
    return with_text_repair(plan, [&](std::string_view line) {
      std::optional<Plan> tree;
      parse(parser, line, [&](Key key, Value& value) {
        if (key == "sparkPlanInfo")
          tree = value.is_null() ? Plan() : TreeReader().read(value.get_object(), count_operators(line));
      });
      if (!tree) throw simdjson::simdjson_error(simdjson::NO_SUCH_FIELD);
      return std::move(*tree);
    });
  } catch (const simdjson::simdjson_error& fault) {
    return bad_line(fault);
  }
}

}  // namespace sparkwatch::events
