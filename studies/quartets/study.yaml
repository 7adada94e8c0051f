# A non-LLM control. Two rule-based programs rate the dossiers and a fingerprint lookup probes them;
# no language model takes part. The scores are read in place from music21's corpus.
title: String quartets, rated by rule-based controls
version: 1.0.0

rubric:
  scale:
    0: nothing in the dossier speaks for it
    1: a little speaks for it
    2: the evidence points both ways
    3: most of the evidence speaks for it
    4: the evidence is clear
  cues:
    tonal_stability: The home key is firmly in force at the candidate, not merely touched on.
    thematic_correspondence: >-
      The music of the opening comes back at the candidate, in any key, faithfully and for some bars.
    preparation_strength: >-
      The bars before the candidate aim at it, as by a held dominant, a cadence or a pause.
    proportional_location: >-
      The candidate lies where a recapitulation could well begin within the second part.
    rhetorical_emphasis: >-
      A change of loudness, texture, register or touch marks the candidate as an arrival.
    rotational_continuation: >-
      What follows goes on as the opening did, and does not fall back into sequence or development.
  statuses:
    not_recapitulation: The recapitulation does not begin here.
    off_tonic_recapitulation: It begins here, with the opening music outside the home key.
    tonic_double_return: It begins here, with the opening music and the home key together.
  controls: [tonic_double_return, off_tonic_recapitulation]

systems:
  rules-melody: {builtin: rules-melody, tasks: analysis}
  rules-harmony: {builtin: rules-harmony, tasks: analysis}
  fingerprint-lookup: {builtin: fingerprint, tasks: identification}
runs: 1   # they are deterministic

reference: quartets
seeds: {schedule: 1, transposition: 2, within: 3, across: 4}
thresholds: {span: 2, dispersed_cues: 4}

waivers:
  balance: The panel holds no language model, and so no provider.
  controls: No recapitulation in these movements begins outside the home key.
