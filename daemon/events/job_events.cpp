#include <algorithm>
#include <array>
#include <charconv>

#include "events/errors.hpp"
#include "events/readers.hpp"
#include "model/text.hpp"

namespace sparkwatch::events {
namespace {

std::optional<int64_t> decimal(std::string_view digits) {
  int64_t number = 0;
  const auto [rest, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return error == std::errc() && number >= 0 ? std::optional(number) : std::nullopt;
}

JobContext read_context(Value& properties, const Line& line) {
  JobContext context;
  MicroBatch batch;
  each_property(properties, [&](std::string_view key, Value& value) {
    const auto kept_text = [&] {
      const std::string_view found = text(value);
      if (line.filter.keeps(key)) context.properties.emplace(key, found);
      return found;
    };
    if (key == "spark.sql.execution.id") {
      context.execution_id = decimal(kept_text());
    } else if (key == "sql.streaming.queryId") {
      batch.stream_id = kept_text();
    } else if (key == "streaming.sql.batchId") {
      batch.number = decimal(kept_text()).value_or(0);
    } else if (key == "spark.jobGroup.id") {
      context.group = kept_text();
    } else if (key == "spark.job.tags") {
      context.tags = kept_text();
    } else if (key == "kyuubi.session.user") {
      context.user = kept_text();
    } else {
      keep_property(context.properties, line, key, value);
    }
  });
  if (!batch.stream_id.empty()) context.batch = std::move(batch);
  return context;
}

struct Rdd {
  int64_t id = 0;
  std::string_view name;
  std::string_view call_site;
  std::array<int64_t, 2> parents{-1, -1};
  int32_t partitions = 0;
  bool cached = false;
};

Rdd read_rdd(Object info) {
  Rdd rdd;
  each_field(info, [&](Key key, Value& value) {
    if (key == "RDD ID") rdd.id = integer(value);
    if (key == "Name") rdd.name = text(value);
    if (key == "Callsite") rdd.call_site = text(value);
    if (key == "Number of Partitions") rdd.partitions = narrow(integer(value));
    if (key == "Storage Level") {
      each_field(value, [&](Key place, Value& used) {
        if (place == "Use Memory" || place == "Use Disk") rdd.cached |= static_cast<bool>(used.get_bool());
      });
    }
    if (key == "Parent IDs") {
      for (Value parent : value.get_array()) rdd.parents.at(rdd.parents[0] < 0 ? 0 : 1) = integer(parent);
    }
  });
  return rdd;
}

// The stage's last RDD comes first.
std::vector<Rdd> read_rdds(Value& infos, size_t most) {
  std::vector<Rdd> rdds;
  for (Object info : infos.get_array()) {
    if (rdds.size() < most) rdds.push_back(read_rdd(info));
  }
  return rdds;
}

// An RDD's id is above its parents'. Those behind a cache are listed although they do not run, and those made by the
// same call as the first only read the input.
std::vector<int64_t> computed_among(const std::vector<Rdd>& rdds) {
  constexpr size_t kMostKept = 16;
  const Rdd& first = *std::ranges::min_element(rdds, {}, &Rdd::id);
  int64_t given = first.id;
  for (const Rdd& rdd : rdds) {
    if (rdd.cached || rdd.name.ends_with("CheckpointRDD")) given = std::max(given, rdd.id);
  }
  std::vector<int64_t> ids;
  for (const Rdd& rdd : rdds) {
    if (rdd.id > given && rdd.call_site != first.call_site) ids.push_back(rdd.id);
  }
  std::ranges::sort(ids, std::greater());
  ids.resize(std::min(ids.size(), kMostKept));
  return ids;
}

Lineage lineage_of(const std::vector<Rdd>& rdds) {
  if (rdds.empty()) return {};
  Lineage lineage{.computed_rdds = computed_among(rdds),
                  .rdd_call_site = std::string(rdds.front().call_site),
                  .rdd_partitions = rdds.front().partitions};
  for (const Rdd& rdd : rdds) {
    if (rdd.cached) lineage.cached_rdds.push_back(rdd.id);
    if (rdd.name == "ShuffledRDD" || rdd.name == "CoGroupedRDD") {
      lineage.shuffle_operation = rdd.call_site.substr(0, rdd.call_site.find(' '));
    }
  }
  const auto product = std::ranges::find_if(rdds, [](const Rdd& rdd) { return rdd.name.ends_with("CartesianRDD"); });
  for (size_t side = 0; side < 2 && product != rdds.end(); ++side) {
    const auto parent = std::ranges::find(rdds, product->parents.at(side), &Rdd::id);
    if (parent != rdds.end()) lineage.cartesian_partitions.at(side) = std::max(parent->partitions, 1);
  }
  return lineage;
}

StageInfo read_stage_info(Value& info, bool with_lineage) {
  StageInfo stage;
  int64_t id = -1;
  each_field(info, [&](Key key, Value& value) {
    if (key == "Stage ID") id = integer(value);
    if (key == "Stage Attempt ID") stage.attempt = narrow(integer(value));
    if (key == "Stage Name" && with_lineage) stage.call_site = text(value);
    if (key == "Number of Tasks") stage.tasks = narrow(integer(value));
    if (key == "Resource Profile Id") stage.profile = integer(value);
    if (key == "RDD Info") {
      const std::vector<Rdd> rdds = read_rdds(value, with_lineage ? SIZE_MAX : 1);
      if (!rdds.empty()) stage.rdd = rdds.front().id;
      if (with_lineage) stage.lineage = lineage_of(rdds);
    }
    if (key == "Parent IDs" && with_lineage) {
      for (Value parent : value.get_array()) stage.parent_ids.push_back(narrow(integer(parent)));
    }
    if (key == "Submission Time") stage.submitted_at = timestamp(value);
    if (key == "Completion Time") stage.completed_at = timestamp(value);
    if (key == "Failure Reason" && !value.is_null()) stage.error = error_from_text(text(value));
  });
  require_id(id);
  stage.id = narrow(id);
  return stage;
}

// Both stage events have this shape.
[[gnu::flatten]] StageSubmitted read_stage_event(const Line& line, bool with_lineage) {
  StageSubmitted read{.stage = {.id = -1}};
  line.each_field([&](Key key, Value& value) {
    if (key == "Stage Info") read.stage = read_stage_info(value, with_lineage);
    if (key == "Properties") read.context = read_context(value, line);
  });
  require_id(read.stage.id);
  return read;
}

}  // namespace

[[gnu::flatten]] Event read_job_start(const Line& line) {
  JobStart start{.id = -1};
  line.each_field([&](Key key, Value& value) {
    if (key == "Job ID") start.id = integer(value);
    if (key == "Submission Time") start.time = timestamp(value);
    if (key == "Properties") start.context = read_context(value, line);
    if (key == "Stage Infos") {
      for (Value info : value.get_array()) start.stages.push_back(read_stage_info(info, false));
    }
  });
  require_id(start.id);
  return start;
}

Event read_job_end(const Line& line) {
  JobEnd end{.id = -1};
  line.each_field([&](Key key, Value& value) {
    if (key == "Job ID") end.id = integer(value);
    if (key == "Completion Time") end.time = timestamp(value);
    if (key == "Job Result") {
      each_field(value, [&](Key detail, Value& result) {
        if (detail == "Result") end.failed = text(result) != "JobSucceeded";
        if (detail != "Exception" || result.is_null()) return;
        each_field(result, [&](Key part, Value& message) {
          if (part == "Message") end.error = error_from_text(text(message));
        });
      });
    }
  });
  require_id(end.id);
  return end;
}

Event read_stage_submitted(const Line& line) { return read_stage_event(line, true); }

Event read_stage_completed(const Line& line) { return StageCompleted{read_stage_event(line, false).stage}; }

}  // namespace sparkwatch::events
