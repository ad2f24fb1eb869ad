"""The dashboard: all of a bank's runs in one HTML file that needs no network and no server."""
