"""The fields of a message in which servers deliver reasoning that they have already separated."""

# Lower-cased, in order of priority. Servers often send the same text under two names, so only the first counts.
REASONING_FIELDS = (
    "reasoningcontent",
    "reasoning_content",
    "thinkingcontent",
    "thinking",
    "reasoning",
    "reasoning_text",
)
