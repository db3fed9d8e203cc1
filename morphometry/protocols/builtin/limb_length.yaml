name: Limb length, both legs
description: >-
  The length of each leg, their difference and their alignment, on a standing film of both. Left
  and right are the patient's: the right leg is usually on the left of the image.

landmarks:
  - key: femoral_head_top_right
    label: Top of the femoral head (right)
    definition: The highest point of the femoral head.
    derive: top(femur_right)
    schematic: -90,0
  - key: tibial_plafond_right
    label: Tibial plafond (right)
    definition: >-
      The middle of the distal joint surface of the tibia; not the tip of the malleolus.
    derive: bottom_centre(tibia_right, 0.1)
    schematic: -87,836
  - key: femoral_head_top_left
    label: Top of the femoral head (left)
    definition: The highest point of the femoral head.
    derive: top(femur_left)
    schematic: 90,0
  - key: tibial_plafond_left
    label: Tibial plafond (left)
    definition: >-
      The middle of the distal joint surface of the tibia; not the tip of the malleolus.
    derive: bottom_centre(tibia_left, 0.1)
    schematic: 87,836
  - key: femur_right
    label: Femur (right)
    kind: outline
    required: false
    definition: The whole femur. It gives the top of the femoral head on an upright film.
    schematic: >-
      -90,0 -75,5 -66,22 -73,41 -88,49 -102,60 -107,78 -104,92 -113,108 -114,160 -109,250 -99,340
      -86,392 -63,425 -53,447 -55,468 -68,476 -82,471 -90,466 -99,471 -115,475 -128,467 -131,445
      -124,415 -124,385 -129,335 -138,250 -145,160 -149,105 -157,72 -156,48 -145,34 -135,44
      -123,42 -113,28 -107,7
  - key: tibia_right
    label: Tibia (right)
    kind: outline
    required: false
    definition: The whole tibia, without the fibula. It gives the plafond on an upright film.
    schematic: >-
      -90,473 -81,479 -66,482 -54,482 -53,496 -65,520 -75,560 -78,640 -79,740 -76,795 -66,824
      -63,848 -70,852 -76,839 -90,836 -104,838 -111,836 -110,818 -103,785 -102,730 -104,640
      -107,560 -115,522 -128,498 -128,482 -115,481 -99,479
  - key: femur_left
    label: Femur (left)
    kind: outline
    required: false
    definition: The whole femur. It gives the top of the femoral head on an upright film.
    schematic: >-
      90,0 75,5 66,22 73,41 88,49 102,60 107,78 104,92 113,108 114,160 109,250 99,340 86,392
      63,425 53,447 55,468 68,476 82,471 90,466 99,471 115,475 128,467 131,445 124,415 124,385
      129,335 138,250 145,160 149,105 157,72 156,48 145,34 135,44 123,42 113,28 107,7
  - key: tibia_left
    label: Tibia (left)
    kind: outline
    required: false
    definition: The whole tibia, without the fibula. It gives the plafond on an upright film.
    schematic: >-
      90,473 81,479 66,482 54,482 53,496 65,520 75,560 78,640 79,740 76,795 66,824 63,848 70,852
      76,839 90,836 104,838 111,836 110,818 103,785 102,730 104,640 107,560 115,522 128,498
      128,482 115,481 99,479
  - key: hip_centre_right
    label: Hip centre (right)
    required: false
    definition: The centre of the femoral head.
    schematic: -90,24
  - key: knee_centre_right
    label: Knee centre (right)
    required: false
    definition: The top of the intercondylar notch of the femur.
    schematic: -90,466
  - key: medial_condyle_right
    label: Medial femoral condyle (right)
    required: false
    definition: The lowest point of the medial condyle of the femur.
    schematic: -68,476
  - key: tibial_eminence_right
    label: Tibial eminence (right)
    required: false
    definition: Midway between the tips of the two tibial spines.
    schematic: -90,474
  - key: hip_centre_left
    label: Hip centre (left)
    required: false
    definition: The centre of the femoral head.
    schematic: 90,24
  - key: knee_centre_left
    label: Knee centre (left)
    required: false
    definition: The top of the intercondylar notch of the femur.
    schematic: 90,466
  - key: medial_condyle_left
    label: Medial femoral condyle (left)
    required: false
    definition: The lowest point of the medial condyle of the femur.
    schematic: 68,476
  - key: tibial_eminence_left
    label: Tibial eminence (left)
    required: false
    definition: Midway between the tips of the two tibial spines.
    schematic: 90,474

measurements:
  - key: length_right
    label: Limb length (right)
    definition: From the top of the femoral head to the tibial plafond.
    value: distance(femoral_head_top_right, tibial_plafond_right)
    tolerances: [2, 5]
  - key: length_left
    label: Limb length (left)
    definition: From the top of the femoral head to the tibial plafond.
    value: distance(femoral_head_top_left, tibial_plafond_left)
    tolerances: [2, 5]
  - key: discrepancy
    definition: Right minus left.
    value: length_right - length_left
    tolerances: [2, 5]
  - key: hka_right
    label: Hip–knee–ankle angle (right)
    definition: The departure from a straight leg; varus is negative and valgus positive.
    value: bend(hip_centre_right, knee_centre_right, tibial_plafond_right, femoral_head_top_left)
    tolerances: [1, 2]
  - key: hka_left
    label: Hip–knee–ankle angle (left)
    definition: The departure from a straight leg; varus is negative and valgus positive.
    value: bend(hip_centre_left, knee_centre_left, tibial_plafond_left, femoral_head_top_right)
    tolerances: [1, 2]
  - key: femur_length_right
    label: Femur length (right)
    value: distance(femoral_head_top_right, medial_condyle_right)
    tolerances: [2, 5]
  - key: femur_length_left
    label: Femur length (left)
    value: distance(femoral_head_top_left, medial_condyle_left)
    tolerances: [2, 5]
  - key: tibia_length_right
    label: Tibia length (right)
    value: distance(tibial_eminence_right, tibial_plafond_right)
    tolerances: [2, 5]
  - key: tibia_length_left
    label: Tibia length (left)
    value: distance(tibial_eminence_left, tibial_plafond_left)
    tolerances: [2, 5]

checks:
  - key: hip_at_top_right
    expect: >-
      distance(hip_centre_right, femoral_head_top_right) < distance(hip_centre_right,
      tibial_plafond_right)
    message: The right hip centre should be near the top of the femoral head.
  - key: hip_at_top_left
    expect: >-
      distance(hip_centre_left, femoral_head_top_left) < distance(hip_centre_left,
      tibial_plafond_left)
    message: The left hip centre should be near the top of the femoral head.
  - key: legs_uncrossed
    expect: >-
      directed_angle(line(femoral_head_top_right, femoral_head_top_left),
      line(tibial_plafond_right, tibial_plafond_left)) < 90 deg
    message: The two legs cross. Are left and right swapped at the hips or at the ankles?
    reveals_value: false
  - key: discrepancy_range
    expect: abs(discrepancy) < 0.1 * max(length_left, length_right)
    message: The legs differ by more than a tenth of their length. Check all four points.

schematic:
  fibula_right: >-
    -130,503 -121,510 -121,530 -122,570 -119,680 -115,780 -110,820 -110,850 -118,864 -126,850
    -124,815 -125,770 -130,680 -133,570 -137,530 -138,513
  talus_right: -106,843 -90,841 -77,844 -72,860 -76,876 -104,876 -109,860
  femur_right: >-
    -90,0 -75,5 -66,22 -73,41 -88,49 -102,60 -107,78 -104,92 -113,108 -114,160 -109,250 -99,340
    -86,392 -63,425 -53,447 -55,468 -68,476 -82,471 -90,466 -99,471 -115,475 -128,467 -131,445
    -124,415 -124,385 -129,335 -138,250 -145,160 -149,105 -157,72 -156,48 -145,34 -135,44 -123,42
    -113,28 -107,7
  tibia_right: >-
    -90,473 -81,479 -66,482 -54,482 -53,496 -65,520 -75,560 -78,640 -79,740 -76,795 -66,824
    -63,848 -70,852 -76,839 -90,836 -104,838 -111,836 -110,818 -103,785 -102,730 -104,640 -107,560
    -115,522 -128,498 -128,482 -115,481 -99,479
  fibula_left: >-
    130,503 121,510 121,530 122,570 119,680 115,780 110,820 110,850 118,864 126,850 124,815
    125,770 130,680 133,570 137,530 138,513
  talus_left: 106,843 90,841 77,844 72,860 76,876 104,876 109,860
  femur_left: >-
    90,0 75,5 66,22 73,41 88,49 102,60 107,78 104,92 113,108 114,160 109,250 99,340 86,392 63,425
    53,447 55,468 68,476 82,471 90,466 99,471 115,475 128,467 131,445 124,415 124,385 129,335
    138,250 145,160 149,105 157,72 156,48 145,34 135,44 123,42 113,28 107,7
  tibia_left: >-
    90,473 81,479 66,482 54,482 53,496 65,520 75,560 78,640 79,740 76,795 66,824 63,848 70,852
    76,839 90,836 104,838 111,836 110,818 103,785 102,730 104,640 107,560 115,522 128,498 128,482
    115,481 99,479
