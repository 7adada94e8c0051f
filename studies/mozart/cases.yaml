# Every label and familiarity is model-labelled: a language model's reading of the notes and of the
# DCML harmony tables. No movement is used twice. `label` is the rubric's status, so a return of
# the theme that is no recapitulation shares it with a non-return; `note` says which each is.

# Tonic recapitulations

- id: CASE-EZC9
  source: mozart
  score: notes/K576-1.notes.tsv
  candidate: "98:5/2"
  key: D major
  second_part: "58:5/2"
  role: anchor
  label: tonic_double_return
  labelled_by: model
  note: "Tonic recapitulation. The anchor, since the pilot named it most often."
  familiarity: high
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 18 in D major, K. 576
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 576, KV 576, Piano Sonata No. 18]
    movement: [I, first movement]

- id: CASE-7K8V
  source: mozart
  score: notes/K279-1.notes.tsv
  candidate: "58"
  key: C major
  second_part: "39"
  role: target
  label: tonic_double_return
  labelled_by: model
  note: "Tonic recapitulation."
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 1 in C major, K. 279
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 279, KV 279, K. 189d, Piano Sonata No. 1]
    movement: [I, first movement]

- id: CASE-DUZ5
  source: mozart
  score: notes/K279-3.notes.tsv
  candidate: "86:3/2"
  key: C major
  second_part: "56:3/2"
  role: target
  label: tonic_double_return
  labelled_by: model
  note: "Tonic recapitulation."
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 1 in C major, K. 279
  movement: "3"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 279, KV 279, K. 189d, Piano Sonata No. 1]
    movement: [III, finale, third movement]

- id: CASE-QMM6
  source: mozart
  score: notes/K281-2.notes.tsv
  candidate: "59"
  key: Eb major
  second_part: "47"
  role: target
  label: tonic_double_return
  labelled_by: model
  note: "Tonic recapitulation."
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 3 in B-flat major, K. 281
  movement: "2"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 281, KV 281, K. 189f, Piano Sonata No. 3]
    movement: [II, second movement]

- id: CASE-EL3U
  source: mozart
  score: notes/K283-1.notes.tsv
  candidate: "71:2"
  key: G major
  second_part: "53:2"
  role: target
  label: tonic_double_return
  labelled_by: model
  note: "Tonic recapitulation."
  familiarity: high
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 5 in G major, K. 283
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 283, KV 283, K. 189h, Piano Sonata No. 5]
    movement: [I, first movement]

- id: CASE-Y6RT
  source: mozart
  score: notes/K330-3.notes.tsv
  candidate: "96"
  key: C major
  second_part: "69"
  role: target
  label: tonic_double_return
  labelled_by: model
  note: "Tonic recapitulation."
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 10 in C major, K. 330
  movement: "3"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 330, KV 330, K. 300h, Piano Sonata No. 10]
    movement: [III, finale, third movement]

- id: CASE-5QKK
  source: mozart
  score: notes/K333-1.notes.tsv
  candidate: "93:3"
  key: Bb major
  second_part: "63:3"
  role: target
  label: tonic_double_return
  labelled_by: model
  note: "Tonic recapitulation."
  familiarity: high
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 13 in B-flat major, K. 333
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 333, KV 333, K. 315c, Piano Sonata No. 13]
    movement: [I, first movement]

- id: CASE-LWVL
  source: mozart
  score: notes/K333-2.notes.tsv
  candidate: "51"
  key: Eb major
  second_part: "32"
  role: target
  label: tonic_double_return
  labelled_by: model
  note: "Tonic recapitulation."
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 13 in B-flat major, K. 333
  movement: "2"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 333, KV 333, K. 315c, Piano Sonata No. 13]
    movement: [II, second movement]

- id: CASE-3YZG
  source: mozart
  score: notes/K457-1.notes.tsv
  candidate: "100"
  key: C minor
  second_part: "75"
  role: target
  label: tonic_double_return
  labelled_by: model
  note: "Tonic recapitulation."
  familiarity: high
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 14 in C minor, K. 457
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 457, KV 457, Piano Sonata No. 14]
    movement: [I, first movement]

- id: CASE-AWLA
  source: mozart
  score: notes/K533-2.notes.tsv
  candidate: "73"
  key: Bb major
  second_part: "47"
  role: target
  label: tonic_double_return
  labelled_by: model
  note: "Tonic recapitulation."
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 15 in F major, K. 533
  movement: "2"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 533, KV 533, Piano Sonata No. 15]
    movement: [II, second movement]

# Off-tonic returns of the theme. Only the first is a recapitulation.

- id: CASE-AB2D
  source: mozart
  score: notes/K545-1.notes.tsv
  candidate: "42"
  key: C major
  second_part: "29"
  role: target
  label: off_tonic_recapitulation
  labelled_by: model
  note: "Off-tonic recapitulation, in the subdominant."
  familiarity: high
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 16 in C major, K. 545
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 545, KV 545, Piano Sonata No. 16, Sonata facile]
    movement: [I, first movement]

- id: CASE-CHVL
  source: mozart
  score: notes/K280-2.notes.tsv
  candidate: "33"
  key: F minor
  second_part: "25"
  role: target
  label: not_recapitulation
  labelled_by: model
  note: "Off-tonic return of the theme, not the recapitulation: in C minor, four bars before the tonic return."
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 2 in F major, K. 280
  movement: "2"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 280, KV 280, K. 189e, Piano Sonata No. 2]
    movement: [II, second movement]

- id: CASE-454Y
  source: mozart
  score: notes/K309-1.notes.tsv
  candidate: "86"
  key: C major
  second_part: "59"
  role: target
  label: not_recapitulation
  labelled_by: model
  note: "Off-tonic return of the theme, not the recapitulation: a false reprise in A minor, eight bars before the tonic return."
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 7 in C major, K. 309
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 309, KV 309, K. 284b, Piano Sonata No. 7]
    movement: [I, first movement]

- id: CASE-8YZP
  source: mozart
  score: notes/K310-1.notes.tsv
  candidate: "50"
  key: A minor
  second_part: "50"
  role: target
  label: not_recapitulation
  labelled_by: model
  note: "Off-tonic return of the theme, not the recapitulation: in C major, opening the development."
  familiarity: high
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 8 in A minor, K. 310
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 310, KV 310, K. 300d, Piano Sonata No. 8]
    movement: [I, first movement]

- id: CASE-NYL6
  source: mozart
  score: notes/K332-3.notes.tsv
  candidate: "91"
  key: F major
  second_part: "91"
  role: target
  label: not_recapitulation
  labelled_by: model
  note: "Off-tonic return of the theme, not the recapitulation: in C minor, opening the development."
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 12 in F major, K. 332
  movement: "3"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 332, KV 332, K. 300k, Piano Sonata No. 12]
    movement: [III, finale, third movement]

- id: CASE-YVS4
  source: mozart
  score: notes/K533-1.notes.tsv
  candidate: "102:3"
  key: F major
  second_part: "102:3"
  role: target
  label: not_recapitulation
  labelled_by: model
  note: "Off-tonic return of the theme, not the recapitulation: in C minor, opening the development."
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 15 in F major, K. 533
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 533, KV 533, Piano Sonata No. 15]
    movement: [I, first movement]

- id: CASE-JEQS
  source: mozart
  score: notes/K570-1.notes.tsv
  candidate: "101"
  key: Bb major
  second_part: "80"
  role: target
  label: not_recapitulation
  labelled_by: model
  note: "Off-tonic return of the theme, not the recapitulation: on G, in the bass, within the development."
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 17 in B-flat major, K. 570
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 570, KV 570, Piano Sonata No. 17]
    movement: [I, first movement]

# Non-returns: arrivals within the development, on other music than the opening

- id: CASE-KNNF
  source: mozart
  score: notes/K280-1.notes.tsv
  candidate: "67"
  key: F major
  second_part: "57"
  role: target
  label: not_recapitulation
  labelled_by: model
  note: "No return: a sequence starts in D minor."
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 2 in F major, K. 280
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 280, KV 280, K. 189e, Piano Sonata No. 2]
    movement: [I, first movement]

- id: CASE-5D2T
  source: mozart
  score: notes/K281-1.notes.tsv
  candidate: "55"
  key: Bb major
  second_part: "41"
  role: target
  label: not_recapitulation
  labelled_by: model
  note: "No return: an arrival in G minor."
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 3 in B-flat major, K. 281
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 281, KV 281, K. 189f, Piano Sonata No. 3]
    movement: [I, first movement]

- id: CASE-CUQC
  source: mozart
  score: notes/K283-3.notes.tsv
  candidate: "138"
  key: G major
  second_part: "103"
  role: target
  label: not_recapitulation
  labelled_by: model
  note: "No return: a cadence in E minor, and a new phrase."
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 5 in G major, K. 283
  movement: "3"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 283, KV 283, K. 189h, Piano Sonata No. 5]
    movement: [III, finale, third movement]

- id: CASE-NX7C
  source: mozart
  score: notes/K284-1.notes.tsv
  candidate: "60"
  key: D major
  second_part: "52"
  role: target
  label: not_recapitulation
  labelled_by: model
  note: "No return: a sequence starts in B minor."
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 6 in D major, K. 284
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 284, KV 284, K. 205b, Piano Sonata No. 6]
    movement: [I, first movement]

- id: CASE-2K59
  source: mozart
  score: notes/K311-1.notes.tsv
  candidate: "58"
  key: D major
  second_part: "40"
  role: target
  label: not_recapitulation
  labelled_by: model
  note: "No return: part of the second group, in G major."
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 9 in D major, K. 311
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 311, KV 311, K. 284c, Piano Sonata No. 9]
    movement: [I, first movement]

- id: CASE-MJ6Y
  source: mozart
  score: notes/K330-1.notes.tsv
  candidate: "71"
  key: C major
  second_part: "59"
  role: target
  label: not_recapitulation
  labelled_by: model
  note: "No return: an arrival in A minor."
  familiarity: high
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 10 in C major, K. 330
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 330, KV 330, K. 300h, Piano Sonata No. 10]
    movement: [I, first movement]

- id: CASE-GA9X
  source: mozart
  score: notes/K332-1.notes.tsv
  candidate: "109"
  key: F major
  second_part: "94"
  role: target
  label: not_recapitulation
  labelled_by: model
  note: "No return: a syncopated passage starts on C."
  familiarity: high
  composer: Wolfgang Amadeus Mozart
  work: Piano Sonata No. 12 in F major, K. 332
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 332, KV 332, K. 300k, Piano Sonata No. 12]
    movement: [I, first movement]
