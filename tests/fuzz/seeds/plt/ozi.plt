OziExplorer Track Point File Version 2.1
WGS 84
Altitude is in Feet
Reserved 3
0,2,255,My Track,0,0,2,8421376
0
 -33.5, -70.25,0, -777,45351.9998843, , 
 -33.625, -70.375,0, -777,45352.0000579, , 
 -33.75, -70.5,0, -777,45352.0005787, , 
