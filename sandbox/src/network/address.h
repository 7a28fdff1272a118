// Internet addresses as text. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace paddock {

// The usual spelling of an address, without brackets; nothing if `text` is not one. Takes the
// old forms too ("127.1", "0x7f000001"), and gives an IPv4-mapped address as IPv4.
std::optional<std::string> CanonicalAddress(std::string_view text);

bool IsLoopbackAddress(std::string_view address);

// False for loopback, link-local, private, multicast and reserved addresses, for an IPv6 address
// that carries such an IPv4 one, and for whatever is not an address.
bool IsPublicAddress(std::string_view address);

}  // namespace paddock
