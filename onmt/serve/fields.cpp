#include "onmt/serve/fields.h"

#include <algorithm>
#include <charconv>

#include "onmt/base/unicode.h"

namespace onmt::serve {
namespace {

// A term is copied for each match, so a long one could take far more memory than its request.
constexpr std::size_t kMaxTermBytes = 200;

using Form = std::vector<std::pair<std::string, std::string>>;  // Names and values, as bytes.

// Undoes percent-encoding. As in browsers, a % that starts no escape stays.
std::string without_escapes(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = text.data() + i + 1;
    if (text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      plain += char(byte);
      i += 2;
    } else {
      plain += text[i] == '+' ? ' ' : text[i];
    }
  }
  return plain;
}

// The value of `; name=value` or `; name="value"`.
std::string_view header_parameter(std::string_view header, std::string_view name) {
  const std::string key = std::string(name) + "=";
  std::size_t start = std::min(header.find(" " + key), header.find(";" + key));
  if (start == std::string_view::npos) return {};
  start += 1 + key.size();
  const bool is_quoted = header.substr(start).starts_with('"');
  header.remove_prefix(start + (is_quoted ? 1 : 0));
  return header.substr(0, header.find_first_of(is_quoted ? "\"" : "; \r"));
}

Form parse_urlencoded(std::string_view text) {
  Form form;
  for_each_part(text, '&', [&](std::string_view pair) {
    const std::size_t equals = std::min(pair.find('='), pair.size());
    form.emplace_back(without_escapes(pair.substr(0, equals)),
                      without_escapes(pair.substr(std::min(equals + 1, pair.size()))));
  });
  return form;
}

Form parse_multipart(std::string_view body, std::string_view content_type,
                     std::optional<Upload>* file) {
  constexpr std::size_t kNowhere = std::string_view::npos, kLongestBoundary = 70;
  const std::string_view boundary = header_parameter(content_type, "boundary");
  if (boundary.empty() || boundary.size() > kLongestBoundary)
    throw InputError("The multipart form's Content-Type has no usable boundary.");
  const std::string opening = "--" + std::string(boundary), closing = "\r\n" + opening;
  Form form;
  for (std::size_t start = body.find(opening); start != kNowhere;) {
    body.remove_prefix(start + opening.size());
    if (body.starts_with("--")) return form;
    const std::size_t end = body.find(closing);
    const std::string_view part = body.substr(0, end);
    const std::size_t gap = part.find("\r\n\r\n");
    if (end == kNowhere || gap == kNowhere) break;
    const std::string_view head = part.substr(0, gap), name = header_parameter(head, "name");
    if (file != nullptr && name == "file")
      *file = {std::string(header_parameter(head, "filename")), std::string(part.substr(gap + 4))};
    else
      form.emplace_back(name, part.substr(gap + 4));
    start = end + 2;
  }
  throw InputError("The multipart form is incomplete.");
}

// Adds a form's fields. A repeated name becomes a list.
void add_form(const Form& form, Json& fields) {
  for (const auto& [name, value] : form) {
    if (valid_utf8_length(value) != value.size())
      throw InputError("The form's text is not UTF-8. Encode it so.");
    Json& field = fields[name];
    if (field.is_null()) {
      field = value;
      continue;
    }
    if (!field.is_array()) field = Json::array({std::move(field)});
    field.push_back(value);
  }
}

std::shared_ptr<const Glossary> glossary_from(const Json& terms) {
  if (!terms.is_object() || !std::ranges::all_of(terms, &Json::is_string))
    throw InputError(R"('glossary' must be an object such as {{"Hund": "hound"}}.)");
  std::vector<Glossary::Pair> pairs;
  for (const auto& term : terms.items()) {
    const auto& [source, target] = pairs.emplace_back(term.key(), term.value().get<std::string>());
    if (std::max(source.size(), target.size()) > kMaxTermBytes)
      throw HttpError(413, "A term of 'glossary' has more than {} bytes.", kMaxTermBytes);
  }
  return pairs.empty() ? nullptr : std::make_shared<Glossary>(pairs);
}

void add_protection(const Json& kind, Protection& protect) {
  if (!kind.is_string() || !protect.add(kind.get<std::string>()))
    throw InputError(R"('protect' must be a list of "tags", "placeholders" and "urls".)");
}

}  // namespace

HttpReply json_reply(const Json& json) {
  return {.body = json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace)};
}

HttpReply error_reply(int status, std::string_view message) {
  HttpReply reply = json_reply({{"status", "error"}, {"error", message}});
  reply.status = status;
  return reply;
}

Json parse_json(std::string_view text, std::string_view what) {
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    throw InputError("{} is not valid JSON in UTF-8, at byte {}.", what, error.byte);
  } catch (const Json::out_of_range&) {
    throw InputError("{} has a number that is too large.", what);
  }
}

Json fields_of(const HttpRequest& request, std::optional<Upload>* file) {
  Json fields = Json::object();
  const std::string type = to_lower(request.content_type);
  if (type.starts_with("multipart/form-data")) {
    add_form(parse_multipart(request.body, request.content_type, file), fields);
  } else if (type.starts_with("application/json") || request.body.starts_with('{')) {
    fields = parse_json(request.body);
    if (!fields.is_object()) throw InputError("The body must be a JSON object.");
  } else {
    add_form(parse_urlencoded(request.body), fields);
  }
  add_form(parse_urlencoded(request.query), fields);
  return fields;
}

const Json* find_field(const Json& object, const char* name) {
  const auto found = object.find(name);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

std::optional<std::string> text_field(const Json& object, const char* name) {
  const Json* field = find_field(object, name);
  if (field == nullptr) return {};
  if (!field->is_string()) throw InputError("'{}' must be a string.", name);
  return field->get<std::string>();
}

std::optional<Index> count_field(const Json& object, const char* name) {
  const Json* field = find_field(object, name);
  if (field == nullptr) return {};
  Index count = field->is_number_integer() ? field->get<Index>() : -1;
  if (const auto* digits = field->get_ptr<const std::string*>()) {
    const char* end = digits->data() + digits->size();
    if (std::from_chars(digits->data(), end, count).ptr != end) count = -1;
  }
  if (count < 0) throw InputError("'{}' must be a whole number, 0 or more.", name);
  return count;
}

std::optional<bool> switch_field(const Json& object, const char* name) {
  const Json* field = find_field(object, name);
  if (field == nullptr) return {};
  if (!field->is_boolean()) throw InputError("'{}' must be true or false.", name);
  return field->get<bool>();
}

void read_terms_and_protection(const Json& object, PassageOptions& passage) {
  if (const Json* terms = find_field(object, "glossary"))
    passage.glossary = terms->is_string()
                           ? glossary_from(parse_json(terms->get<std::string>(), "'glossary'"))
                           : glossary_from(*terms);
  if (const Json* kinds = find_field(object, "protect")) {
    if (!kinds->is_array()) return add_protection(*kinds, passage.protect);
    for (const Json& kind : *kinds) add_protection(kind, passage.protect);
  }
}

}  // namespace onmt::serve
