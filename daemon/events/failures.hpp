#pragma once

#include <optional>
#include <string_view>

#include "model/stage.hpp"

// Sorts Spark's failure messages into kinds, so that the messages themselves can be dropped.
namespace sparkwatch::events {

Failure failure_from_exception(std::string_view class_name, std::string_view description);

// Empty if the executor was let go on purpose.
std::optional<Failure> failure_from_executor_loss(std::string_view reason);

}  // namespace sparkwatch::events
