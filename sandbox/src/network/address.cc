#include "sandbox/src/network/address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <initializer_list>

namespace paddock {
namespace {

// An IPv6 address, or an IPv4 one in its mapped form.
using AddressBytes = std::array<std::uint8_t, 16>;
constexpr size_t kIpv4Offset = 12;

bool HasBytes(const AddressBytes& address, size_t at, std::initializer_list<std::uint8_t> bytes) {
  return std::equal(bytes.begin(), bytes.end(), address.begin() + at);
}

bool IsIpv4(const AddressBytes& address) {
  return HasBytes(address, 0, {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff});
}

std::optional<AddressBytes> ParseAddress(std::string_view text) {
  // inet_aton would stop at a space or a NUL, and accept what came before it.
  if (text.find_first_not_of("0123456789abcdefABCDEFxX.:") != std::string_view::npos) return {};
  const std::string terminated(text);
  AddressBytes address{};
  if (::inet_pton(AF_INET6, terminated.c_str(), address.data()) == 1) return address;
  in_addr ipv4{};
  if (::inet_aton(terminated.c_str(), &ipv4) == 0) return {};
  address = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  std::memcpy(&address[kIpv4Offset], &ipv4, sizeof ipv4);
  return address;
}

// Judges the four bytes from `at`.
bool IsPublicIpv4(const AddressBytes& address, size_t at) {
  struct Block {
    std::uint32_t first;
    int bits;
  };
  static constexpr auto kClosed = std::to_array<Block>({
      {0x00000000, 8},   // 0.0.0.0, "this network"
      {0x0a000000, 8},   // 10.0.0.0
      {0x64400000, 10},  // 100.64.0.0, carrier-grade NAT
      {0x7f000000, 8},   // 127.0.0.0
      {0xa9fe0000, 16},  // 169.254.0.0
      {0xac100000, 12},  // 172.16.0.0
      {0xc0000000, 24},  // 192.0.0.0, protocol assignments
      {0xc0a80000, 16},  // 192.168.0.0
      {0xc6120000, 15},  // 198.18.0.0, benchmarking
      {0xe0000000, 3},   // 224.0.0.0 and up: multicast, reserved, broadcast
  });
  std::uint32_t number = 0;
  for (size_t i = at; i < at + 4; ++i) number = number << 8 | address[i];
  return std::ranges::none_of(kClosed, [&](const Block& block) {
    return (number ^ block.first) >> (32 - block.bits) == 0;
  });
}

}  // namespace

std::optional<std::string> CanonicalAddress(std::string_view text) {
  const auto address = ParseAddress(text);
  if (!address) return {};
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  const bool ipv4 = IsIpv4(*address);
  return ::inet_ntop(ipv4 ? AF_INET : AF_INET6, &(*address)[ipv4 ? kIpv4Offset : 0], buffer.data(),
                     buffer.size());
}

bool IsLoopbackAddress(std::string_view address) {
  const auto canonical = CanonicalAddress(address);
  return canonical && (*canonical == "::1" || canonical->starts_with("127."));
}

bool IsPublicAddress(std::string_view address) {
  const auto parsed = ParseAddress(address);
  if (!parsed) return false;
  const AddressBytes& bytes = *parsed;
  const bool nat64 = HasBytes(bytes, 0, {0, 0x64, 0xff, 0x9b, 0, 0, 0, 0, 0, 0, 0, 0});
  if (IsIpv4(bytes) || nat64) return IsPublicIpv4(bytes, kIpv4Offset);

  const bool global_unicast = bytes[0] >> 5 == 1;
  const bool teredo = HasBytes(bytes, 0, {0x20, 0x01, 0, 0});
  const bool six_to_four = HasBytes(bytes, 0, {0x20, 0x02});
  const bool isatap = (bytes[8] & 0xfc) == 0 && HasBytes(bytes, 9, {0, 0x5e, 0xfe});
  return global_unicast && !teredo && (!six_to_four || IsPublicIpv4(bytes, 2)) &&
         (!isatap || IsPublicIpv4(bytes, kIpv4Offset));
}

}  // namespace paddock
