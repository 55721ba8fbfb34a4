#pragma once

#include <memory>
#include <utility>

#include "events/events.hpp"
#include "model/redaction.hpp"

namespace sparkwatch {

// The one place where text from a log is masked on its way into the model. Plans are parsed later, if at all, so their
// query is given a redactor to take with it.
class EventRedactor {
 public:
  EventRedactor(Run& run, Redactor configured)
      : run_(run), redactor_(std::make_shared<const Redactor>(std::move(configured))) {}

  void redact(events::Event& event);
  // An error's text is masked once it is known whose it is, since a query can have patterns of its own. It is then cut.
  [[nodiscard]] Error masked(Error error, const Query* query) const;

  // For a query that the latest event opens: the configuration's patterns, the application's and its own.
  [[nodiscard]] const std::shared_ptr<const Redactor>& for_query() const { return for_query_ ? for_query_ : redactor_; }

 private:
  // Takes Spark's redaction settings out of the properties, and adds their patterns to the application's.
  std::shared_ptr<const Redactor> take_patterns(Properties& properties);
  void redact(events::JobContext& context) const;

  Run& run_;
  std::shared_ptr<const Redactor> redactor_;
  std::shared_ptr<const Redactor> for_query_;  // if the latest event started one
};

}  // namespace sparkwatch
