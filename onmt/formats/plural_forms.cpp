#include "onmt/formats/plural_forms.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

#include "onmt/base/unicode.h"

namespace onmt {
namespace {

// Evaluates gettext's subset of C for one n. The expression has no spaces.
class PluralExpression {
 public:
  using Value = std::uint64_t;

  PluralExpression(std::string_view text, Value n) : rest_(text), n_(n) {}

  std::optional<Value> evaluate() {
    const Value value = conditional();
    return is_sound_ && rest_.empty() ? std::optional(value) : std::nullopt;
  }

 private:
  struct Operator {
    std::string_view text;
    int precedence;
    Value (*apply)(Value, Value);
  };

  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  Value conditional() {
    const Value condition = binary(0);
    if (!take("?")) return condition;
    const Value if_true = conditional();
    is_sound_ = is_sound_ && take(":");
    const Value if_false = conditional();
    return condition != 0 ? if_true : if_false;
  }

  Value binary(int min_precedence) {
    static constexpr auto kOperators = std::to_array<Operator>({
        {"||", 0, [](Value a, Value b) { return Value(a != 0 || b != 0); }},
        {"&&", 1, [](Value a, Value b) { return Value(a != 0 && b != 0); }},
        {"==", 2, [](Value a, Value b) { return Value(a == b); }},
        {"!=", 2, [](Value a, Value b) { return Value(a != b); }},
        {"<=", 3, [](Value a, Value b) { return Value(a <= b); }},
        {">=", 3, [](Value a, Value b) { return Value(a >= b); }},
        {"<", 3, [](Value a, Value b) { return Value(a < b); }},
        {">", 3, [](Value a, Value b) { return Value(a > b); }},
        {"+", 4, [](Value a, Value b) { return a + b; }},
        {"-", 4, [](Value a, Value b) { return a - b; }},
        {"*", 5, [](Value a, Value b) { return a * b; }},
        {"/", 5, [](Value a, Value b) { return b != 0 ? a / b : 0; }},
        {"%", 5, [](Value a, Value b) { return b != 0 ? a % b : 0; }},
    });
    for (Value value = operand();;) {
      const auto* next = std::ranges::find_if(
          kOperators, [&](const Operator& o) { return rest_.starts_with(o.text); });
      if (next == kOperators.end() || next->precedence < min_precedence) return value;
      take(next->text);
      value = next->apply(value, binary(next->precedence + 1));
    }
  }

  Value operand() {
    if (take("n")) return n_;
    if (take("!")) return Value(operand() == 0);
    Value value = 0;
    if (take("(")) {
      value = conditional();
      is_sound_ = is_sound_ && take(")");
      return value;
    }
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    is_sound_ = is_sound_ && error == std::errc();
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  std::string_view rest_;
  Value n_;
  bool is_sound_ = true;
};

}  // namespace

PluralForms::PluralForms(int count, std::string_view expression) : count_(count) {
  constexpr int kNumbers = 1000;
  constexpr std::size_t kLongestExpression = 1000;  // This also bounds the recursion.
  for (int n = 0; n < kNumbers && expression.size() <= kLongestExpression; ++n) {
    const auto form = PluralExpression(expression, n).evaluate();
    if (!form || *form >= std::uint64_t(count)) {
      forms_.clear();
      return;
    }
    forms_.push_back(int(*form));
  }
}

std::optional<PluralForms> PluralForms::in_header(std::string_view header) {
  const std::string text = replaced(replaced(header, " ", ""), "\t", "");
  const auto value_of = [&](std::string_view key) {
    const std::size_t at = text.find(key);
    const std::string_view rest =
        at == std::string::npos ? "" : std::string_view(text).substr(at + key.size());
    return rest.substr(0, rest.find_first_of(";\n"));
  };
  const std::string_view digits = value_of("nplurals=");
  int count = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), count);
  if (count < 1) return std::nullopt;
  PluralForms forms(count, value_of("plural="));
  return forms.forms_.empty() ? std::nullopt : std::optional(std::move(forms));
}

bool PluralForms::has_form_for_one_alone() const {
  return std::ranges::count(forms_, forms_[1]) == 1;
}

}  // namespace onmt
