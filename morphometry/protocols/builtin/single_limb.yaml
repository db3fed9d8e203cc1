name: Limb length, one leg
description: The length and the alignment of one leg on a standing film.

landmarks:
  - key: femoral_head_top
    label: Top of the femoral head
    definition: The highest point of the femoral head.
    derive: top(femur)
    schematic: 0,0
  - key: tibial_plafond
    label: Tibial plafond
    definition: >-
      The middle of the distal joint surface of the tibia; not the tip of the malleolus.
    derive: bottom_centre(tibia, 0.1)
    schematic: 3,836
  - key: femur
    label: Femur
    kind: outline
    required: false
    definition: The whole femur. It gives the top of the femoral head on an upright film.
    schematic: >-
      0,0 15,5 24,22 17,41 2,49 -12,60 -17,78 -14,92 -23,108 -24,160 -19,250 -9,340 4,392 27,425
      37,447 35,468 22,476 8,471 0,466 -9,471 -25,475 -38,467 -41,445 -34,415 -34,385 -39,335
      -48,250 -55,160 -59,105 -67,72 -66,48 -55,34 -45,44 -33,42 -23,28 -17,7
  - key: tibia
    label: Tibia
    kind: outline
    required: false
    definition: The whole tibia, without the fibula. It gives the plafond on an upright film.
    schematic: >-
      0,473 9,479 24,482 36,482 37,496 25,520 15,560 12,640 11,740 14,795 24,824 27,848 20,852
      14,839 0,836 -14,838 -21,836 -20,818 -13,785 -12,730 -14,640 -17,560 -25,522 -38,498 -38,482
      -25,481 -9,479
  - key: hip_centre
    label: Hip centre
    required: false
    definition: The centre of the femoral head.
    schematic: 0,24
  - key: knee_centre
    label: Knee centre
    required: false
    definition: The top of the intercondylar notch of the femur.
    schematic: 0,466
  - key: fibular_head
    label: Fibular head
    required: false
    definition: Anywhere on the head of the fibula. It shows which side is lateral.
    schematic: -39,518
  - key: medial_condyle
    label: Medial femoral condyle
    required: false
    definition: The lowest point of the medial condyle of the femur.
    schematic: 22,476
  - key: tibial_eminence
    label: Tibial eminence
    required: false
    definition: Midway between the tips of the two tibial spines.
    schematic: 0,474

measurements:
  - key: length
    label: Limb length
    definition: From the top of the femoral head to the tibial plafond.
    value: distance(femoral_head_top, tibial_plafond)
    tolerances: [2, 5]
  - key: hka
    label: Hip–knee–ankle angle
    definition: The departure from a straight leg; varus is negative and valgus positive.
    value: -bend(hip_centre, knee_centre, tibial_plafond, fibular_head)
    tolerances: [1, 2]
  - key: femur_length
    label: Femur length
    value: distance(femoral_head_top, medial_condyle)
    tolerances: [2, 5]
  - key: tibia_length
    label: Tibia length
    value: distance(tibial_eminence, tibial_plafond)
    tolerances: [2, 5]

checks:
  - key: hip_at_top
    expect: distance(hip_centre, femoral_head_top) < distance(hip_centre, tibial_plafond)
    message: The hip centre should be near the top of the femoral head.

schematic:
  fibula: >-
    -40,503 -31,510 -31,530 -32,570 -29,680 -25,780 -20,820 -20,850 -28,864 -36,850 -34,815
    -35,770 -40,680 -43,570 -47,530 -48,513
  talus: -16,843 0,841 13,844 18,860 14,876 -14,876 -19,860
  femur: >-
    0,0 15,5 24,22 17,41 2,49 -12,60 -17,78 -14,92 -23,108 -24,160 -19,250 -9,340 4,392 27,425
    37,447 35,468 22,476 8,471 0,466 -9,471 -25,475 -38,467 -41,445 -34,415 -34,385 -39,335
    -48,250 -55,160 -59,105 -67,72 -66,48 -55,34 -45,44 -33,42 -23,28 -17,7
  tibia: >-
    0,473 9,479 24,482 36,482 37,496 25,520 15,560 12,640 11,740 14,795 24,824 27,848 20,852
    14,839 0,836 -14,838 -21,836 -20,818 -13,785 -12,730 -14,640 -17,560 -25,522 -38,498 -38,482
    -25,481 -9,479
