"""The certificate authorities to trust, the same for models, apps and Google."""

import os
import ssl

from casebook.errors import CasebookError

_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
UNTRUSTED = "a certificate that is not trusted"
TRUST_FIX = (
    "If your organisation has a certificate authority of its own, set SSL_CERT_FILE to the file that "
    "holds its certificate."
)


def named_authorities() -> dict[str, str]:
    """The paths that the environment gives, by variable."""
    return {name: path for name in _VARIABLES if (path := os.environ.get(name, "").strip())}


def trusting_context() -> ssl.SSLContext:
    """The system's authorities, certifi's, and those that the environment names."""
    import certifi

    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    for name, path in named_authorities().items():
        try:
            context.load_verify_locations(*((None, path) if os.path.isdir(path) else (path,)))
        except OSError:
            raise CasebookError(
                f"{name} names {path}, which is not a file of certificates in PEM form. "
                "Correct the variable, or unset it."
            ) from None
    return context
