// The results of methods: how the table names their schemas, and those that the library lacks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "events/src/base/json_schema.h"

namespace paddock::cli {

// For Operation::result. Any `T` that has no Shape in the program is one of JsonSchemas().
template <typename T>
std::string Returns(NamedSchemas& named) {
  if constexpr (codec::kIs<T, std::vector>) {
    return schema::ListOf(Returns<typename T::value_type>(named));
  } else if constexpr (std::same_as<T, AnyObject> ||
                       requires(const FieldDescriber& field, const T& value) {
                         Shape(field, value);
                       }) {
    return SchemaOf<T>(named);
  } else {
    return schema::Reference(schema::NameOf<T>());
  }
}

// For a method whose result depends on its parameters.
template <typename One, typename Other>
std::string ReturnsEither(NamedSchemas& named) {
  return schema::Either(Returns<One>(named), Returns<Other>(named));
}

struct Empty {};
void Shape(const auto& /*field*/, const Empty& /*nothing*/) {}

struct Metrics {
  std::string text;
};
void Shape(const auto& field, const Metrics& metrics) { field("text", metrics.text); }

struct Appended {
  std::int64_t seq = 0;
};
void Shape(const auto& field, const Appended& appended) { field("seq", appended.seq); }

struct GivenContext {
  std::optional<std::string> text;
};
void Shape(const auto& field, const GivenContext& context) { field("text", context.text); }

struct CheckpointHead {
  std::string head;
  std::string signature;
};
void Shape(const auto& field, const CheckpointHead& made) {
  field.Sparse("algorithm", std::string(made.signature.empty() ? "" : "ed25519"));
  field("head", made.head);
  field.Sparse("signature", made.signature);
}

struct Compacted {
  std::int64_t bytes = 0;
};
void Shape(const auto& field, const Compacted& log) { field("bytes", log.bytes); }

struct Reindexed {
  std::vector<std::string> repaired;
};
void Shape(const auto& field, const Reindexed& log) { field("repaired", log.repaired); }

struct Deletion {
  std::vector<std::string> deleted;
  bool stray_copies = false;
  std::vector<std::string> warnings;
};
void Shape(const auto& field, const Deletion& deletion) {
  field("deleted", deletion.deleted);
  field("stray_copies", deletion.stray_copies);
  field("warnings", deletion.warnings);
}

struct ProgramVersion {
  std::string_view version;
};
void Shape(const auto& field, const ProgramVersion& program) { field("version", program.version); }

}  // namespace paddock::cli
