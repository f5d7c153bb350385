"""Which URLs and addresses the server may be asked to call."""

from functools import cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from pydantic import HttpUrl

from crewline.core.errors import invalid
from crewline.core.names import clean_name

NOT_ALLOWED = (
    "It is a private, loopback or link-local address. "
    "The server's operator can allow it in CREWLINE_ALLOWED_NETWORKS."
)

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Python calls these global, or did until lately: protocol assignments, and Azure's host services.
_NOT_PUBLIC = (IPv4Network("192.0.0.0/24"), IPv4Network("168.63.129.16/32"))


@cache
def parse_networks(listed: str) -> tuple[IPv4Network | IPv6Network, ...]:
    return tuple(ip_network(one, strict=False) for one in listed.replace(",", " ").split())


def is_allowed(address: str, allowed_networks: str) -> bool:
    """What cannot be read as an IP address is not allowed."""
    try:
        target = _unwrapped(ip_address(address))
    except ValueError:
        return False
    return _is_public(target) or any(target in one for one in parse_networks(allowed_networks))


def clean_url(text: str, field: str, allowed_networks: str) -> HttpUrl:
    """Refuses a forbidden address early. A name is judged later, by what it resolves to."""
    try:
        url = HttpUrl(clean_name(text, field, 2000))
    except ValueError:
        raise invalid(f"{field} must be an http:// or https:// address.") from None
    try:
        address = ip_address((url.host or "").strip("[]"))
    except ValueError:
        return url
    if not is_allowed(str(address), allowed_networks):
        raise invalid(f"{field} is refused. {NOT_ALLOWED}")
    return url


def origin_of(url: HttpUrl) -> str:
    port = "" if url.port == {"http": 80, "https": 443}[url.scheme] else f":{url.port}"
    return f"{url.scheme}://{url.host}{port}"


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """An IPv6 address that carries an IPv4 one leads there."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        return address.is_global and address in _GLOBAL_UNICAST
    return address.is_global and not (
        address.is_multicast or any(address in network for network in _NOT_PUBLIC)
    )
