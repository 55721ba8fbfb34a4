#include "reconstructor/event_redactor.hpp"

#include <fmt/format.h>

#include <utility>
#include <variant>

#include "model/text.hpp"
#include "plan/redaction_settings.hpp"

namespace sparkwatch {
namespace {

void redact_properties(const Redactor& redactor, Properties& properties) {
  for (auto& [key, value] : properties) redactor.redact_value(key, value);
}

}  // namespace

std::shared_ptr<const Redactor> EventRedactor::take_patterns(Properties& properties) {
  std::shared_ptr<Redactor> extended;
  for (const auto& [key, target] : kRedactionSettings) {
    const auto setting = properties.find(key);
    if (setting == properties.end()) continue;
    if (!extended) extended = std::make_shared<Redactor>(*redactor_);
    if (setting->second != kRedactedBySpark && !extended->add(setting->second, target)) {
      run_.note_gap(fmt::format("`{}` is not a pattern that RE2 can read, so its matches are not masked.", key));
    }
    properties.erase(setting);  // a pattern can spell out what it hides
  }
  return extended ? extended : redactor_;
}

void EventRedactor::redact(events::JobContext& context) const {
  for (const auto& [key, target] : kRedactionSettings) {
    if (const auto setting = context.properties.find(key); setting != context.properties.end())
      context.properties.erase(setting);
  }
  redact_properties(*redactor_, context.properties);
}

Error EventRedactor::masked(Error error, const Query* query) const {
  constexpr size_t kLongestMessage = 1000;
  const Redactor& redactor = query != nullptr && query->redactor ? *query->redactor : *redactor_;
  redactor.redact(error.name);
  redactor.redact(error.message);
  error.message = clipped(error.message, kLongestMessage);
  return error;
}

void EventRedactor::redact(events::Event& event) {
  for_query_.reset();
  if (auto* environment = std::get_if<events::Environment>(&event)) {
    redactor_ = take_patterns(environment->properties);
    redact_properties(*redactor_, environment->properties);
  } else if (auto* application = std::get_if<events::ApplicationStart>(&event)) {
    redactor_->redact(application->name);
  } else if (auto* execution = std::get_if<events::ExecutionStart>(&event)) {
    for_query_ = take_patterns(execution->properties);
    for_query_->redact(execution->description);
    redact_properties(*for_query_, execution->properties);
  } else if (auto* stream = std::get_if<events::StreamEvent>(&event)) {
    constexpr size_t kLongestName = 100;
    redactor_->redact(stream->name);
    stream->name = clipped(stream->name, kLongestName);
  } else if (auto* job = std::get_if<events::JobStart>(&event)) {
    redact(job->context);
  } else if (auto* submitted = std::get_if<events::StageSubmitted>(&event)) {
    redactor_->redact(submitted->stage.call_site);
    if (submitted->stage.lineage) redactor_->redact(submitted->stage.lineage->rdd_call_site);
    redact(submitted->context);
  }
}

}  // namespace sparkwatch
