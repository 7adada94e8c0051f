# Peter Johnston's published pilot, replayed from its raw replies (BSD-3-Clause; its four Mozart
# dossiers are CC BY-NC-SA 4.0). Cases, prompts and replies come from the fetched archive.
title: The off-tonic recapitulation pilot, replayed
version: 1.0.0

replay:
  source: pilot
  folder: research/off-tonic-recapitulation
  lock_sha256: 2efbbcb23fd1178e50297618af083ecc8d1d5b6dbddeb5324b14bab78a13f015
  manifest_sha256: 7aa40e37c9948f03ef7689320e07ac42067ea9ed957bdec5fcc7ce97f560f229

# The archive's prompts define these terms; the glosses here are never sent.
rubric:
  scale: {0: lowest, 1: low, 2: middle, 3: high, 4: highest}
  cues:
    tonal_stability: key
    thematic_correspondence: theme
    preparation_strength: approach
    proportional_location: position
    rhetorical_emphasis: emphasis
    rotational_continuation: sequel
  statuses:
    not_recapitulation: no reprise
    off_tonic_recapitulation: reprise in another key
    tonic_double_return: reprise in the home key

systems:
  openai-frontier: {provider: OpenAI}
  anthropic-frontier: {provider: Anthropic}
  openai-prior-generation: {provider: OpenAI}
runs: 3

dossiers: {rendering: json, transposition: none, proportion: exact}  # as published, already in D
seeds: {schedule: 20260719, within: 1701, across: 1702}
replicates: 2000

contract:
  reason_words: 40
  guess_words: 60
  sum_tolerance: 0.001
  note_words: 40           # the validator enforced this, but no prompt said so
  cite_directions: false   # likewise
  markdown:
    titles: {analysis: Analysis result, identification: Identification probe result}
    sections: [Run metadata, Machine-readable result, Limitations]
    closing_words: 100
    schema_version: 2.1.0

thresholds:
  alpha: 0.67
  within_one: 0.9
  mean_difference: 0.5
  systems: 2
  providers: 2
  span: 2
  dispersed_cues: 4

post_hoc:
  why: The two rules that no prompt stated are lifted.
  contract: {note_words: null, cite_directions: true}
