"""Questions and judge requests that somebody carries to an assistant, and the replies that come back."""
