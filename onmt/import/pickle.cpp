#include "onmt/import/pickle.h"

#include <bit>
#include <cstring>

namespace onmt {
namespace {

using Kind = PickleValue::Kind;

// So many values take about 1.3 GB. The word counts in an old checkpoint are a few million values.
constexpr std::size_t kMaxValues = 1 << 24;

const PickleValue& python_none() {
  static const PickleValue none;
  return none;
}

// Python's names for the instructions.
enum class Code : unsigned char {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  binbytes = 'B',
  short_binbytes = 'C',
  binfloat = 'G',
  binint = 'J',
  binint1 = 'K',
  binint2 = 'M',
  none = 'N',
  binpersid = 'Q',
  reduce = 'R',
  binstring = 'T',
  short_binstring = 'U',
  binunicode = 'X',
  empty_list = ']',
  append = 'a',
  build = 'b',
  global = 'c',
  appends = 'e',
  binget = 'h',
  long_binget = 'j',
  binput = 'q',
  long_binput = 'r',
  setitem = 's',
  tuple = 't',
  setitems = 'u',
  empty_dict = '}',
  proto = 0x80,
  newobj = 0x81,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  newtrue = 0x88,
  newfalse = 0x89,
  long1 = 0x8A,
  short_binunicode = 0x8C,
  empty_set = 0x8F,
  additems = 0x90,
  frozenset = 0x91,
  stack_global = 0x93,
  memoize = 0x94,
  frame = 0x95
};

class Unpickler {
 public:
  Unpickler(std::string_view& bytes, std::deque<PickleValue>& values, const std::string& path)
      : bytes_(bytes), values_(values), path_(path) {}

  const PickleValue& run() {
    for (auto code = Code(number(1)); code != Code::stop; code = Code(number(1))) execute(code);
    return pop();
  }

 private:
  void execute(Code code) {
    switch (code) {
      case Code::none:
        return push({});
      case Code::newtrue:
      case Code::newfalse:
        return push({Kind::boolean, code == Code::newtrue ? 1. : 0.});
      case Code::binint1:
        return push({Kind::integer, double(number(1))});
      case Code::binint2:
        return push({Kind::integer, double(number(2))});
      case Code::binint:
        return push({Kind::integer, double(std::int32_t(number(4)))});
      case Code::long1:
        return push({Kind::integer, long_integer(take(number(1)))});
      case Code::binfloat:
        return push({Kind::real, std::bit_cast<double>(__builtin_bswap64(number(8)))});
      case Code::short_binunicode:
      case Code::short_binstring:
      case Code::short_binbytes:
        return push({.kind = Kind::text, .text = take(number(1))});
      case Code::binunicode:
      case Code::binstring:
      case Code::binbytes:
        return push({.kind = Kind::text, .text = take(number(4))});
      case Code::empty_dict:
        return push({Kind::dictionary});
      case Code::empty_list:
      case Code::empty_set:
      case Code::empty_tuple:
        return push({Kind::list});
      case Code::tuple1:
      case Code::tuple2:
      case Code::tuple3:
        return push({.kind = Kind::list, .items = pop(int(code) - int(Code::tuple1) + 1)});
      case Code::tuple:
      case Code::frozenset:
        return push({.kind = Kind::list, .items = pop_to_mark()});
      case Code::append:
        return extend(pop(1));
      case Code::setitem:
        return extend(pop(2));
      case Code::appends:
      case Code::additems:
      case Code::setitems:
        return extend(pop_to_mark());
      case Code::global:
        line();
        return push({.kind = Kind::name, .text = line()});
      case Code::stack_global:
        return push({.kind = Kind::name, .text = pop(2)[1]->text});
      case Code::reduce:
      case Code::newobj: {
        const auto parts = pop(2);
        return push({.kind = Kind::call, .text = parts[0]->text, .arguments = parts[1]});
      }
      case Code::build: {
        const PickleValue& state = pop();
        top().state = &state;
        return;
      }
      case Code::binpersid:
        return push({.kind = Kind::reference, .arguments = &pop()});
      case Code::proto:
        take(1);
        return;
      case Code::frame:
        take(8);
        return;
      case Code::mark:
        check(marks_.size() < kMaxValues, "is too large");
        marks_.push_back(stack_.size());
        return;
      case Code::memoize:
        return memoize(memo_.size());
      case Code::binput:
        return memoize(number(1));
      case Code::long_binput:
        return memoize(number(4));
      case Code::binget:
        return recall(number(1));
      case Code::long_binget:
        return recall(number(4));
      default:
        throw damaged_checkpoint(
            path_, fmt::format("its pickle has the unknown instruction {:#04x}", int(code)));
    }
  }

  void check(bool holds, std::string_view otherwise) const {
    if (!holds) throw damaged_checkpoint(path_, fmt::format("its pickle {}", otherwise));
  }

  std::string_view take(std::size_t count) {
    check(count <= bytes_.size(), "is cut short");
    const std::string_view taken = bytes_.substr(0, count);
    bytes_.remove_prefix(count);
    return taken;
  }

  std::string_view line() {
    const std::string_view text = take(bytes_.find('\n'));
    take(1);
    return text;
  }

  std::uint64_t number(std::size_t width) {
    std::uint64_t value = 0;
    std::memcpy(&value, take(width).data(), width);
    return value;
  }

  // In two's complement, lowest byte first.
  static double long_integer(std::string_view digits) {
    double value = !digits.empty() && (digits.back() & 0x80) != 0 ? -1 : 0;
    for (std::size_t i = digits.size(); i-- > 0;) value = value * 256 + std::uint8_t(digits[i]);
    return value;
  }

  void push(PickleValue value) {
    check(values_.size() < kMaxValues, "is too large");
    stack_.push_back(&values_.emplace_back(std::move(value)));
  }

  PickleValue& top() {
    check(!stack_.empty(), "uses a value that is not there");
    return *stack_.back();
  }

  const PickleValue& pop() { return *pop(1)[0]; }

  std::vector<const PickleValue*> pop(std::size_t count) {
    check(count <= stack_.size(), "uses a value that is not there");
    std::vector<const PickleValue*> values(stack_.end() - std::ptrdiff_t(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return values;
  }

  std::vector<const PickleValue*> pop_to_mark() {
    check(!marks_.empty() && marks_.back() <= stack_.size(), "ends a list that it did not start");
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return pop(count);
  }

  void extend(const std::vector<const PickleValue*>& more) {
    top().items.insert(top().items.end(), more.begin(), more.end());
  }

  // Python numbers the memo's entries in order, from 0 or 1.
  void memoize(std::size_t index) {
    check(index <= values_.size(), "numbers its values out of order");
    if (index >= memo_.size()) memo_.resize(index + 1);
    memo_[index] = &top();
  }

  void recall(std::size_t index) {
    check(index < memo_.size() && memo_[index] != nullptr, "uses a value that is not there");
    check(++recalls_ < kMaxValues, "is too large");
    stack_.push_back(memo_[index]);
  }

  std::string_view& bytes_;
  std::deque<PickleValue>& values_;
  const std::string& path_;
  std::vector<PickleValue*> stack_;
  std::vector<PickleValue*> memo_;
  std::vector<std::size_t> marks_;
  std::size_t recalls_ = 0;
};

}  // namespace

const PickleValue& PickleValue::operator[](std::string_view key) const {
  for (const PickleValue* map : {this, state})
    for (std::size_t i = 0; map != nullptr && i + 1 < map->items.size(); i += 2)
      if (map->items[i]->text == key) return *map->items[i + 1];
  return python_none();
}

const PickleValue& PickleValue::at(std::size_t position) const {
  const PickleValue& list = arguments != nullptr ? *arguments : *this;
  return position < list.items.size() ? *list.items[position] : python_none();
}

std::int64_t PickleValue::count() const {
  return kind == Kind::integer && number >= 0 && number < 0x1p53 ? std::int64_t(number) : -1;
}

std::string PickleValue::to_string() const {
  if (is_none()) return "None";
  if (kind == Kind::boolean) return number != 0 ? "True" : "False";
  if (kind == Kind::integer || kind == Kind::real) return fmt::format("{}", number);
  if (kind == Kind::list || kind == Kind::dictionary) return items.empty() ? "[]" : "[...]";
  return std::string(text);
}

const PickleValue& Pickles::read(std::string_view& bytes) {
  return Unpickler(bytes, values_, path_).run();
}

InputError damaged_checkpoint(std::string_view path, std::string_view cause) {
  return InputError("'{}' is damaged: {}. Copy it again from its source.", path, cause);
}

}  // namespace onmt
