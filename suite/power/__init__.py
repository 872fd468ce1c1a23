"""The study behind `twofold power`: false alarms and detection, beside four stock tests."""
