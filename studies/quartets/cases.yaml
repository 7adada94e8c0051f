# Each candidate is the bar where the opening returns. Labels and familiarity are model-labelled.

- id: CASE-SBHV
  source: quartets
  score: mozart/k155/movement1.mxl
  candidate: "72"
  key: D major
  second_part: "54"
  role: target
  label: tonic_double_return
  labelled_by: model
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: String Quartet No. 2 in D major, K. 155
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 155, KV 155, K. 134a]
    movement: [I, first movement]
  note: No repeat sign; the second part starts after the cadence in the dominant.

- id: CASE-2BUC
  source: quartets
  score: mozart/k156/movement1.mxl
  candidate: "110"
  key: G major
  second_part: "72"
  role: target
  label: tonic_double_return
  labelled_by: model
  familiarity: low
  composer: Wolfgang Amadeus Mozart
  work: String Quartet No. 3 in G major, K. 156
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 156, KV 156, K. 134b]
    movement: [I, first movement]

- id: CASE-6C54
  source: quartets
  score: mozart/k458/movement1.mxl
  candidate: "139"
  key: Bb major
  second_part: "91"
  role: anchor
  label: tonic_double_return
  labelled_by: model
  familiarity: high
  composer: Wolfgang Amadeus Mozart
  work: String Quartet No. 17 in B-flat major, K. 458
  movement: "1"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 458, KV 458, Hunt Quartet]
    movement: [I, first movement]
  note: This encoding numbers the bar 139; most editions, 138.

- id: CASE-NNB4
  source: quartets
  score: mozart/k458/movement4.mxl
  candidate: "199"
  key: Bb major
  second_part: "134"
  role: target
  label: tonic_double_return
  labelled_by: model
  familiarity: high
  composer: Wolfgang Amadeus Mozart
  work: String Quartet No. 17 in B-flat major, K. 458
  movement: "4"
  aliases:
    composer: [Mozart, W. A. Mozart]
    work: [K. 458, KV 458, Hunt Quartet]
    movement: [IV, finale, fourth movement]

- id: CASE-Q43L
  source: quartets
  score: haydn/opus74no1/movement1.mxl
  candidate: "97"
  key: C major
  second_part: "55"
  role: target
  label: tonic_double_return
  labelled_by: model
  familiarity: low
  composer: Joseph Haydn
  work: String Quartet in C major, Op. 74 No. 1
  movement: "1"
  aliases:
    composer: [Haydn, Franz Joseph Haydn, J. Haydn]
    work: [Op. 74 No. 1, "Hob. III:72"]
    movement: [I, first movement]
  note: The two opening chords do not return.

- id: CASE-GSLH
  source: quartets
  score: haydn/opus74no1/movement4.mxl
  candidate: "156"
  key: C major
  second_part: "107"
  role: target
  label: tonic_double_return
  labelled_by: model
  familiarity: low
  composer: Joseph Haydn
  work: String Quartet in C major, Op. 74 No. 1
  movement: "4"
  aliases:
    composer: [Haydn, Franz Joseph Haydn, J. Haydn]
    work: [Op. 74 No. 1, "Hob. III:72"]
    movement: [IV, finale, fourth movement]

- id: CASE-H22P
  source: quartets
  score: beethoven/opus59no1/movement1.mxl
  candidate: "254"
  key: F major
  second_part: "103"
  role: target
  label: tonic_double_return
  labelled_by: model
  familiarity: high
  composer: Ludwig van Beethoven
  work: String Quartet No. 7 in F major, Op. 59 No. 1
  movement: "1"
  aliases:
    composer: [Beethoven, L. van Beethoven]
    work: [Op. 59 No. 1, Razumovsky Quartet No. 1]
    movement: [I, first movement]
  note: No repeat sign; the second part starts where the theme feigns a repeat.

- id: CASE-A5Q8
  source: quartets
  score: beethoven/opus59no2/movement1.mxl
  candidate: "145"
  key: E minor
  second_part: "71"
  role: target
  label: tonic_double_return
  labelled_by: model
  familiarity: high
  composer: Ludwig van Beethoven
  work: String Quartet No. 8 in E minor, Op. 59 No. 2
  movement: "1"
  aliases:
    composer: [Beethoven, L. van Beethoven]
    work: [Op. 59 No. 2, Razumovsky Quartet No. 2]
    movement: [I, first movement]
  note: The theme proper; the opening chords return in the bars before it.
