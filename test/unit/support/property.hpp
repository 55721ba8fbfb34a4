#pragma once

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <sstream>

namespace sparkwatch::test {

// Runs a RapidCheck property with a fixed seed, so that a failure comes back on every run. RC_PARAMS can give another.
template <typename Property>
void check_property(int cases, Property property) {
  setenv("RC_PARAMS", "seed=20270102", 0);
  rc::detail::TestParams parameters = rc::detail::configuration().testParams;
  parameters.maxSuccess = cases;
  const rc::detail::TestResult result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  CHECK_MESSAGE(result.is<rc::detail::SuccessResult>(), message.str());
}

// Any number in the range is as likely as another, from the first case on.
template <typename Number>
Number any_between(Number low, Number high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Number>(low, high + 1));
}

}  // namespace sparkwatch::test
