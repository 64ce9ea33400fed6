//! Decides what is this machine, from an address alone.

use std::net::{IpAddr, Ipv4Addr};

use alcove_protocol::{Problem, Result};
use url::{Host, Url};

/// Reads a server's address as people type it, with or without `http://`.
pub fn server_url(text: &str) -> Result<Url> {
    let text = text.trim();
    let whole = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    let url = Url::parse(&whole)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && url.has_host());
    let url = url.ok_or_else(|| {
        Problem::new(format!("`{text}` is not a server's address"))
            .hint("Write it like http://127.0.0.1:8000/v1")
    })?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Problem::new(
            "A server's address cannot hold a name or password, since addresses are logged",
        )
        .hint("Put the key in a file, and name that with --key-file."));
    }
    Ok(url)
}

/// As `server_url`, but another machine is reached by https unless http is spelled out.
pub fn service_url(text: &str) -> Result<Url> {
    let url = server_url(text)?;
    if text.contains("://") || is_this_machine(&url) {
        Ok(url)
    } else {
        server_url(&format!("https://{}", text.trim()))
    }
}

/// The one spelling of the host in `text`, which may be a whole address.
pub fn host_name(text: &str) -> Result<String> {
    match text.trim().parse::<std::net::Ipv6Addr>() {
        Ok(address) => Ok(Host::<&str>::Ipv6(address).to_string()),
        Err(_) => server_url(text).map(|url| host_of(&url)),
    }
}

pub(crate) fn host_of(url: &Url) -> String {
    url.host_str().unwrap_or_default().trim_end_matches('.').to_owned()
}

pub(crate) fn host_and_port(url: &Url) -> String {
    host_of(url) + &url.port().map(|port| format!(":{port}")).unwrap_or_default()
}

/// For any scheme, though only `http` has its host read as an address.
pub fn is_on_this_machine(url: &Url) -> bool {
    server_url(&host_of(url)).is_ok_and(|url| is_this_machine(&url))
}

/// The only name that counts is `localhost`, which the client resolves by itself. What any other
/// name leads to is up to somebody else.
pub(crate) fn is_this_machine(url: &Url) -> bool {
    let address = match url.host() {
        Some(Host::Domain(name)) => return name == "localhost",
        Some(Host::Ipv4(address)) => IpAddr::from(address),
        Some(Host::Ipv6(address)) => address.to_canonical(),
        None => return false,
    };
    // Servers print the unspecified address, and Linux connects it to loopback.
    address.is_loopback() || address.is_unspecified()
}

/// Whether it is anybody's address on the internet, and none on this machine or its own networks.
pub(crate) fn is_public(address: IpAddr) -> bool {
    let embedded = |high: u16, low: u16| {
        is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
    };
    match address.to_canonical() {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..=127, ..]
                | [169, 254, ..]
                | [172, 16..=31, ..]
                | [192, 168, ..]
                | [192, 0, 0, _]
                | [198, 18 | 19, ..]
        ),
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 lead to the IPv4 address that they hold.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => embedded(high, low),
            [0x2001, 0, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

/// As far as can be told without looking its name up.
pub(crate) fn is_private(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(_)) => host_of(url).rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => !is_public(address.into()),
        Some(Host::Ipv6(address)) => !is_public(address.into()),
        None => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_private_address_is_private_however_it_is_spelled() {
        let is_private = |host: &str| is_private(&Url::parse(&format!("http://{host}/")).unwrap());
        let private = "127.1 0x7f.0.0.1 2130706433 0.0.0.0 LOCALHOST. a.localhost 10.1.2.3 172.31.0.1 192.168.0.1 169.254.1.1 \
            100.64.0.1 224.0.0.1 255.255.255.255 [::1] [::] [::ffff:10.0.0.1] [::10.0.0.1] [fd00::1] [fe80::1] [64:ff9b::a00:1] [2002:7f00:1::]";
        private.split(' ').for_each(|host| assert!(is_private(host), "{host}"));
        for host in [
            "example.org",
            "localhost.example.org",
            "172.32.0.1",
            "100.128.0.1",
            "[2001:db8::1]",
            "[64:ff9b::cb00:7101]",
        ] {
            assert!(!is_private(host), "{host}");
        }
    }

    fn local(text: &str) -> bool {
        is_this_machine(&server_url(text).unwrap())
    }

    #[test]
    fn loopback_in_any_spelling_is_this_machine() {
        for text in [
            "127.0.0.1:8000/v1",
            "http://LOCALHOST:1234",
            "http://[::1]/",
            "0.0.0.0:80",
            "http://127.1",
            "http://[::ffff:127.0.0.1]",
        ] {
            assert!(local(text), "{text}");
        }
    }

    #[test]
    fn lookalikes_are_not() {
        for text in [
            "localhost.example.com",
            "127.0.0.1.example.com",
            "a.localhost",
            "http://example.com/localhost",
            "http://example.com#@127.0.0.1",
            "[::ffff:192.0.2.1]",
        ] {
            assert!(!local(text), "{text}");
        }
    }

    #[test]
    fn only_the_loopback_block_is_this_machine() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let first = if random.bool() { 127 } else { random.u8(1..) };
            let address =
                std::net::Ipv4Addr::new(first, random.u8(..), random.u8(..), random.u8(..));
            assert_eq!(local(&address.to_string()), first == 127);
            assert_eq!(local(&address.to_bits().to_string()), first == 127);
        }
    }

    #[test]
    fn hosts_have_one_spelling() {
        for text in ["GPU.example.com", "gpu.example.com.:8000", " https://gpu.example.com/v1 "] {
            assert_eq!(host_name(text).unwrap(), "gpu.example.com");
        }
        assert_eq!(
            host_name("2001:DB8::1").unwrap(),
            host_name("http://[2001:db8::1]:80").unwrap()
        );
    }

    #[test]
    fn other_schemes_and_passwords_are_refused() {
        for text in ["file:///etc/passwd", "", "http://name:secret@example.com"] {
            assert!(!server_url(text).unwrap_err().to_string().contains("secret"));
        }
    }
}
