name: Lateral cephalometry
description: The 19 landmarks of the ISBI 2015 challenge, with the usual skeletal angles.

landmarks:
  - key: sella
    label: Sella
    definition: The centre of the pituitary fossa.
    schematic: 83,99
  - key: nasion
    label: Nasion
    definition: The most anterior point of the frontonasal suture.
    schematic: 147,94
  - key: orbitale
    label: Orbitale
    definition: The lowest point of the orbital rim.
    schematic: 132,123
  - key: porion
    label: Porion
    definition: The highest point of the external auditory meatus.
    schematic: 59,120
  - key: subspinale
    label: Subspinale (A point)
    definition: >-
      The deepest point of the front of the maxilla, between the anterior nasal spine and the
      incisor.
    schematic: 144,154
  - key: supramentale
    label: Supramentale (B point)
    definition: The deepest point of the front of the mandible, between the incisor and the chin.
    schematic: 138,195
  - key: pogonion
    label: Pogonion
    definition: The most anterior point of the bony chin.
    schematic: 139,207
  - key: menton
    label: Menton
    definition: The lowest point of the mandibular symphysis.
    schematic: 131,214
  - key: gnathion
    label: Gnathion
    definition: The point of the bony chin midway between pogonion and menton.
    schematic: 136.5,212
  - key: gonion
    label: Gonion
    definition: >-
      The point on the angle of the mandible midway between the ramus and the lower border.
    schematic: 72,179
  - key: lower_incisor
    label: Lower incisor
    definition: The edge of the most prominent lower central incisor.
    schematic: 146,175
  - key: upper_incisor
    label: Upper incisor
    definition: The edge of the most prominent upper central incisor.
    schematic: 150,177
  - key: upper_lip
    label: Upper lip
    definition: The most anterior point of the upper lip.
    schematic: 162,166
  - key: lower_lip
    label: Lower lip
    definition: The most anterior point of the lower lip.
    schematic: 159,183
  - key: subnasale
    label: Subnasale
    definition: Where the base of the nose meets the upper lip.
    schematic: 158,152
  - key: soft_pogonion
    label: Soft-tissue pogonion
    definition: The most anterior point of the skin of the chin.
    schematic: 150,207
  - key: posterior_nasal_spine
    label: Posterior nasal spine
    definition: The posterior tip of the hard palate.
    schematic: 98,146
  - key: anterior_nasal_spine
    label: Anterior nasal spine
    definition: The tip of the bony spine at the floor of the nose.
    schematic: 149,148
  - key: articulare
    label: Articulare
    definition: Where the back of the ramus crosses the base of the skull.
    schematic: 67,132

parameters:
  - key: class_iii_below
    label: Class III is an ANB below
    value: 0
    unit: deg
  - key: class_ii_above
    label: Class II is an ANB above
    value: 4
    unit: deg

measurements:
  - key: sna
    label: SNA
    definition: The angle at nasion between sella and subspinale.
    value: angle(sella, nasion, subspinale)
    tolerances: [2]
  - key: snb
    label: SNB
    definition: The angle at nasion between sella and supramentale.
    value: angle(sella, nasion, supramentale)
    tolerances: [2]
  - key: anb
    label: ANB
    definition: SNA minus SNB.
    value: sna - snb
    tolerances: [1, 2]
  - key: fma
    label: FMA
    definition: The angle between the Frankfort plane and the mandibular plane.
    value: angle(line(porion, orbitale), line(gonion, menton))
    tolerances: [2]
  - key: anterior_face_height
    definition: From nasion to menton.
    value: distance(nasion, menton)
    tolerances: [2]
  - key: skeletal_class
    definition: The relation of the jaws, from ANB.
    value: >-
      "III" if anb < class_iii_below else "II" if anb > class_ii_above else "I"
    classes: [III, I, II]

checks:
  - key: jaw_order
    expect: distance(nasion, subspinale) < distance(nasion, supramentale)
    message: Subspinale should be nearer to nasion than supramentale is. Are they swapped?
  - key: base_direction
    expect: directed_angle(line(sella, nasion), line(porion, orbitale)) < 90 deg
    message: Sella and porion should lie behind nasion and orbitale. Is a pair swapped?
    reveals_value: false
  - key: anb_range
    expect: abs(anb) <= 15 deg
    message: ANB is beyond 15°. Check nasion, subspinale and supramentale.

schematic:
  profile: >-
    30,50 30,50 146,50 146,50 154,72 155,86 153,97 160,115 172,136 169,146 158,152 159,159 162,166
    156,175 156,175 159,183 151,195 150,207 143,219 125,222 102,222 92,236 92,236 30,236 30,236
  skull: >-
    34,54 34,54 140,54 140,54 148,72 150,85 147,94 147,94 157,113 157,113 145,108 142,125 143,142
    110,140 96,128 80,128 67,132 56,138 46,132 34,130 34,130
  orbit: 140,98 139,112 132,123 121,116 114,105 126,95
  sella: 78,97 83,94.5 88,97 87,102 83,104 79,102
  meatus: 59,120 63,124 59,128 55,124
  maxilla: 98,146 98,146 120,144 140,144 149,148 149,148 144,154 146,163 137,164 128,154 112,149
  mandible: >-
    72,121 77,125 80,135 90,137 99,127 101,140 101,163 112,178 135,185 141,185 138,195 139,207
    136.5,212 131,214 112,203 90,190 72,179 69,165 70,148 67,132 67,124
  upper_incisor: 139,154 145,160 150,169 150,177 150,177 143,169 140,162
  lower_incisor: 146,175 146,175 144,183 139,190 134,195 135,187 140,180
