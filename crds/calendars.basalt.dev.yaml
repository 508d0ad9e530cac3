# Written by scripts/generate from operator/basalt/api. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: calendars.basalt.dev
spec:
  group: basalt.dev
  scope: Namespaced
  names:
    kind: Calendar
    listKind: CalendarList
    plural: calendars
    singular: calendar
    shortNames:
    - bcal
    categories:
    - basalt
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Next closed
      type: string
      jsonPath: .status.nextClosedDays[0].day
    - name: Occasion
      type: string
      jsonPath: .status.nextClosedDays[0].name
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: Says which days are open, for the Schedules and Reconcilers that name it.
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: basalt.dev/v1
          kind:
            type: string
            description: Calendar
          metadata:
            type: object
          spec:
            description: Which days are open. Each Schedule or Reconciler reads them in its own time zone.
            properties:
              publicHolidays:
                description: Closes the public holidays and the weekends of countries (DE), regions (DE-BY) or markets
                  (NYSE).
                items:
                  maxLength: 32
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-validations:
                - message: 'CALENDAR_INVALID: publicHolidays has an unknown code; write a country (DE), a region
                    (DE-BY) or a market (NYSE), in capitals'
                  rule: self.all(code, ' ABW AD AD-02 AD-03 AD-04 AD-05 AD-06 AD-07 AD-08 AE AF AFG AG AGO AI AIA
                    AL ALA ALB AM AM-AG AM-AR AM-AV AM-ER AM-GR AM-KT AM-LO AM-SH AM-SU AM-TV AM-VD AND AO AQ AR
                    AR-A AR-B AR-C AR-D AR-E AR-F AR-G AR-H AR-J AR-K AR-L AR-M AR-N AR-P AR-Q AR-R AR-S AR-T AR-U
                    AR-V AR-W AR-X AR-Y AR-Z ARE ARG ARM AS ASM ASX AT AT-1 AT-2 AT-3 AT-4 AT-5 AT-6 AT-7 AT-8 AT-9
                    ATA ATF ATG AU AU-ACT AU-Brisbane AU-NSW AU-NT AU-QLD AU-SA AU-TAS AU-VIC AU-WA AUS AUT AW AX
                    AZ AZE B3 BA BA-BIH BA-BRC BA-SRP BAH BB BCPP BD BDI BE BE-Flemish BE-French BE-German BEL BEN
                    BES BET BF BFA BG BGD BH BHS BI BIH BIST BJ BL BLG BLM BLR BLZ BM BME BMU BMV BN BO BO-B BO-C
                    BO-H BO-L BO-N BO-O BO-P BO-S BO-T BOL BQ BQ-BON BQ-SAB BQ-STA BR BR-AC BR-AL BR-AM BR-AP BR-BA
                    BR-CE BR-DF BR-ES BR-GO BR-MA BR-MG BR-MS BR-MT BR-PA BR-PB BR-PE BR-PI BR-PR BR-RJ BR-RN BR-RO
                    BR-RR BR-RS BR-SC BR-SE BR-SP BR-TO BRA BRB BRN BS BSE BT BT-11 BT-12 BT-13 BT-14 BT-15 BT-21
                    BT-22 BT-23 BT-24 BT-31 BT-32 BT-33 BT-34 BT-41 BT-42 BT-43 BT-44 BT-45 BT-GA BT-TY BTN BV BVC
                    BVMF BVT BW BWA BY BYMA BZ CA CA-AB CA-BC CA-MB CA-NB CA-NL CA-NS CA-NT CA-NU CA-ON CA-PE CA-QC
                    CA-SK CA-YT CAF CAN CC CCK CD CF CG CH CH-AG CH-AI CH-AR CH-BE CH-BL CH-BS CH-FR CH-GE CH-GL
                    CH-GR CH-JU CH-LU CH-NE CH-NW CH-OW CH-SG CH-SH CH-SO CH-SZ CH-TG CH-TI CH-UR CH-VD CH-VS CH-ZG
                    CH-ZH CHE CHL CHN CI CIV CK CL CL-AI CL-AN CL-AP CL-AR CL-AT CL-BI CL-CO CL-LI CL-LL CL-LR CL-MA
                    CL-ML CL-NB CL-RM CL-TA CL-VS CM CME CMR CN CO COD COG COK COL COM CPV CR CRI CU CUB CUW CV
                    CV-BR CV-BV CV-CA CV-CF CV-CR CV-MA CV-MO CV-PA CV-PN CV-PR CV-RB CV-RG CV-RS CV-SD CV-SF CV-SL
                    CV-SM CV-SO CV-SS CV-SV CV-TA CV-TS CW CX CXR CY CYM CYP CZ CZE DE DE-Augsburg DE-BB DE-BE DE-BW
                    DE-BY DE-HB DE-HE DE-HH DE-MV DE-NI DE-NW DE-RP DE-SH DE-SL DE-SN DE-ST DE-TH DEU DFM DJ DJI
                    DK DM DMA DNK DO DOM DSMD DZ DZA EC ECB ECU EE EG EGY EH ENX ER ERI ES ES-AN ES-AR ES-AS ES-Barcelona
                    ES-CB ES-CE ES-CL ES-CM ES-CN ES-CT ES-EX ES-GA ES-IB ES-MC ES-MD ES-ML ES-NC ES-PV ES-RI ES-VC
                    ESH ESP EST ET ETH FED FI FI-01 FI-02 FI-03 FI-04 FI-05 FI-06 FI-07 FI-08 FI-09 FI-10 FI-11
                    FI-12 FI-13 FI-14 FI-15 FI-16 FI-17 FI-18 FI-19 FIN FJ FJI FK FLK FM FM-KSA FM-PNI FM-TRK FM-YAP
                    FO FR FR-57 FR-6AE FR-971 FR-972 FR-973 FR-974 FR-976 FR-BL FR-MF FR-NC FR-PF FR-PM FR-TF FR-WF
                    FRA FRO FSM GA GAB GB GB-ENG GB-NIR GB-SCT GB-WLS GBR GD GE GEO GF GG GGY GH GHA GI GIB GIN
                    GL GLP GM GMB GN GNB GNQ GP GPW GQ GQ-AN GQ-BN GQ-BS GQ-CS GQ-DJ GQ-KN GQ-LI GQ-WN GR GRC GRD
                    GRL GS GT GU GUA GUF GUM GUY GW GY HK HKEX HKG HM HMD HN HND HOSE HR HRV HT HTI HU HUN ID IDN
                    IDX IE IFEU IL IM IMN IN IN-AN IN-AP IN-AR IN-AS IN-BR IN-CG IN-CH IN-DH IN-DL IN-GA IN-GJ IN-HP
                    IN-HR IN-JH IN-JK IN-KA IN-KL IN-LA IN-LD IN-MH IN-ML IN-MN IN-MP IN-MZ IN-NL IN-OD IN-PB IN-PY
                    IN-RJ IN-SK IN-TN IN-TR IN-TS IN-UK IN-UP IN-WB IND IO IOT IQ IR IRL IRN IRQ IS ISL ISR IT IT-AG
                    IT-AL IT-AN IT-AO IT-AP IT-AQ IT-AR IT-AT IT-AV IT-Andria IT-BA IT-BG IT-BI IT-BL IT-BN IT-BO
                    IT-BR IT-BS IT-BT IT-BZ IT-Barletta IT-CA IT-CB IT-CE IT-CH IT-CL IT-CN IT-CO IT-CR IT-CS IT-CT
                    IT-CZ IT-Cesena IT-EN IT-FC IT-FE IT-FG IT-FI IT-FM IT-FR IT-Forli IT-GE IT-GO IT-GR IT-IM IT-IS
                    IT-KR IT-LC IT-LE IT-LI IT-LO IT-LT IT-LU IT-MB IT-MC IT-ME IT-MI IT-MN IT-MO IT-MS IT-MT IT-NA
                    IT-NO IT-NU IT-OR IT-PA IT-PC IT-PD IT-PE IT-PG IT-PI IT-PN IT-PO IT-PR IT-PT IT-PU IT-PV IT-PZ
                    IT-Pesaro IT-RA IT-RC IT-RE IT-RG IT-RI IT-RM IT-RN IT-RO IT-SA IT-SI IT-SO IT-SP IT-SR IT-SS
                    IT-SU IT-SV IT-TA IT-TE IT-TN IT-TO IT-TP IT-TR IT-TS IT-TV IT-Trani IT-UD IT-Urbino IT-VA IT-VB
                    IT-VC IT-VE IT-VI IT-VR IT-VT IT-VV ITA JAM JE JEY JM JO JOR JP JPN JPX JSE KAZ KE KEN KG KGZ
                    KH KHM KI KIR KM KN KNA KOR KP KR KRX KW KWT KY KZ LA LAO LB LBN LBR LBY LC LCA LI LIE LJSE
                    LK LKA LR LS LSE LSO LT LTU LU LUX LV LVA LY MA MAC MAF MC MCO MD MDA MDG MDV ME MEX MF MG MH
                    MHL MK MKD ML MLI MLT MM MMR MN MNE MNG MNP MO MO-I MO-M MOR MOZ MP MQ MR MRT MS MSR MSX MT
                    MTQ MU MUS MV MW MWI MX MY MY-01 MY-02 MY-03 MY-04 MY-05 MY-06 MY-07 MY-08 MY-09 MY-10 MY-11
                    MY-12 MY-13 MY-14 MY-15 MY-16 MYS MYT MYX MZ NA NAM NC NCL NE NER NF NFK NG NGA NI NI-AN NI-AS
                    NI-BO NI-CA NI-CI NI-CO NI-ES NI-GR NI-JI NI-LE NI-MD NI-MN NI-MS NI-MT NI-NS NI-RI NI-SJ NIC
                    NIU NL NL-Midden NL-Noord NL-Zuid NLD NO NO-03 NO-11 NO-15 NO-18 NO-21 NO-22 NO-31 NO-32 NO-33
                    NO-34 NO-39 NO-40 NO-42 NO-46 NO-50 NO-55 NO-56 NOR NP NPL NR NRU NSE NU NYSE NZ NZ-AUK NZ-BOP
                    NZ-CAN NZ-CIT NZ-GIS NZ-HKB NZ-MBH NZ-MWT NZ-NSN NZ-NTL NZ-OTA NZ-STL NZ-TAS NZ-TKI NZ-WGN NZ-WKO
                    NZ-WTC NZL NZX OM OMN OSE PA PAK PAN PCN PE PER PF PG PH PHL PK PL PL-02 PL-04 PL-06 PL-08 PL-10
                    PL-12 PL-14 PL-16 PL-18 PL-20 PL-22 PL-24 PL-26 PL-28 PL-30 PL-32 PLW PM PN PNG POL PR PRI PRK
                    PRT PRY PS PSE PSX PT PT-01 PT-02 PT-03 PT-04 PT-05 PT-06 PT-07 PT-08 PT-09 PT-10 PT-11 PT-12
                    PT-13 PT-14 PT-15 PT-16 PT-17 PT-18 PT-20 PT-30 PW PY PYF QA QAT QSE RE REU RO ROU RS RU RUS
                    RW RWA SA SAU SB SB-CE SB-CH SB-CT SB-GU SB-IS SB-MK SB-ML SB-RB SB-TE SB-WE SC SD SDN SE SEHK
                    SEN SET SG SGP SGS SGX SH SH-AC SH-HL SH-TA SHN SI SIX SJ SJM SK SK-BC SK-BL SK-KI SK-NI SK-PV
                    SK-TA SK-TC SK-ZI SL SLB SLE SLV SM SMR SN SO SOM SPM SR SRB SS SSD SSE ST ST-01 ST-02 ST-03
                    ST-04 ST-05 ST-06 ST-P STP SUR SV SV-AH SV-CA SV-CH SV-CU SV-LI SV-MO SV-PA SV-SA SV-SM SV-SO
                    SV-SS SV-SV SV-UN SV-US SVK SVN SWE SX SXM SY SYC SYR SZ SZSE SZW TAR TC TCA TCD TD TF TG TGO
                    TH THA TJ TJK TK TKL TKM TL TLS TM TN TO TON TR TSE TSX TT TTO TUN TUR TUV TV TV-FUN TV-NIT
                    TV-NKF TV-NKL TV-NMA TV-NMG TV-NUI TV-VAI TW TWN TWSE TZ TZA UA UG UGA UK UK-ENG UK-NIR UK-SCT
                    UK-WLS UKR UM UMI URY US US-AK US-AL US-AR US-AS US-AZ US-CA US-CO US-CT US-DC US-DE US-FL US-GA
                    US-GU US-HI US-IA US-ID US-IL US-IN US-KS US-KY US-LA US-MA US-MD US-ME US-MI US-MN US-MO US-MP
                    US-MS US-MT US-NC US-ND US-NE US-NH US-NJ US-NM US-NV US-NY US-OH US-OK US-OR US-PA US-PR US-RI
                    US-SC US-SD US-TN US-TX US-UM US-UT US-VA US-VI US-VT US-WA US-WI US-WV US-WY USA USGS USNY
                    UY UZ UZB VA VAT VC VCT VE VEN VG VGB VI VIR VN VNM VTU VU WBAG WF WLF WS WSM XAMS XASX XATH
                    XBKK XBOG XBOM XBRU XBUD XBUE XCME XCSE XDFM XDUB XECB XETR XFED XFRA XHEL XHKG XICE XIDX XIST
                    XJPX XJSE XK XKAR XKK XKLS XKRX XLIS XLJU XLON XMAD XMEX XMIL XMUS XNAS XNSE XNYS XNZE XOSL
                    XPAR XPHS XPRA XSAU XSES XSHE XSHG XSIF XSTC XSTO XSWX XTAI XTAL XTSE XWAR XWBO XZAG YE YEM
                    YT ZA ZAF ZM ZMB ZSE ZW ZWE '.contains(' ' + code + ' '))
              categories:
                description: Further kinds of holiday to close in those places, such as bank or government.
                items:
                  maxLength: 32
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-validations:
                - message: 'CALENDAR_INVALID: categories has an unknown name; write one of albanian, armed_forces,
                    armenian, bank, bosnian, catholic, christian, de_facto, government, half_day, hebrew, hindu,
                    islamic, optional, optional_women, orthodox, protestant, public, restricted_settlement, roma,
                    sabian, school, serbian, turkish, unofficial, vlach, workday, yazidi'
                  rule: self.all(name, ' albanian armed_forces armenian bank bosnian catholic christian de_facto
                    government half_day hebrew hindu islamic optional optional_women orthodox protestant public
                    restricted_settlement roma sabian school serbian turkish unofficial vlach workday yazidi '.contains('
                    ' + name + ' '))
              weekend:
                items:
                  maxLength: 32
                  type: string
                maxItems: 14
                type: array
                description: The weekdays that are closed. Write [] for none. If left out, it is the weekend of
                  each place in publicHolidays, or sat and sun if that is empty.
                x-kubernetes-validations:
                - message: 'SCHEDULE_INVALID_TIME: weekend must list weekdays; write names such as sat'
                  rule: self.all(day, day.matches(r'(?i)^(?:sun(?:day)?|mon(?:day)?|tue(?:sday)?|wed(?:nesday)?|thu(?:rsday)?|fri(?:day)?|sat(?:urday)?)$'))
              closed:
                description: Further closed days (2027-12-24), or ranges with both ends included (2027-12-27/2027-12-31).
                items:
                  maxLength: 32
                  type: string
                  x-kubernetes-validations:
                  - message: 'SCHEDULE_INVALID_TIME: closed takes days, or ranges with the earlier day first; write
                      the likes of 2027-12-25 or 2027-08-01/2027-08-15'
                    rule: self.matches(r'^[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])(?:/[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01]))?$')
                      && !self.matches(r'-(?:02-30|(?:0[2469]|11)-31)|(?:[02468][1235679]|[13579][01345789])-02-29')
                      && (size(self) == 10 || self.substring(0, 10) <= self.substring(11))
                maxItems: 1000
                type: array
              open:
                description: Days or ranges that are open, whatever the other fields say.
                items:
                  maxLength: 32
                  type: string
                  x-kubernetes-validations:
                  - message: 'SCHEDULE_INVALID_TIME: open takes days, or ranges with the earlier day first; write
                      the likes of 2027-12-25 or 2027-08-01/2027-08-15'
                    rule: self.matches(r'^[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])(?:/[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01]))?$')
                      && !self.matches(r'-(?:02-30|(?:0[2469]|11)-31)|(?:[02468][1235679]|[13579][01345789])-02-29')
                      && (size(self) == 10 || self.substring(0, 10) <= self.substring(11))
                maxItems: 1000
                type: array
            type: object
          status:
            description: Whether the Calendar can be used, and what it closes next.
            properties:
              observedGeneration:
                description: The generation of the spec that has been checked.
                type: integer
              nextClosedDays:
                description: The next ten, from today in UTC. Ordinary weekends are left out.
                items:
                  description: A public holiday, or a day that `closed` lists.
                  properties:
                    day:
                      description: Such as 2027-12-25.
                      type: string
                    name:
                      description: The holiday's name in English, or `closed`.
                      type: string
                  type: object
                type: array
              conditions:
                description: Ready and Stalled.
                items:
                  description: Ready, Stalled or LastRunSucceeded.
                  properties:
                    type:
                      description: The condition's name.
                      type: string
                    status:
                      description: Whether it holds.
                      type: string
                    reason:
                      description: Why, in a word.
                      type: string
                    message:
                      description: Why, for a person.
                      type: string
                    lastTransitionTime:
                      description: When it last changed.
                      type: string
                    observedGeneration:
                      description: The generation that it was judged on.
                      type: integer
                  type: object
                type: array
            type: object
            default:
              observedGeneration: -1
            x-kubernetes-map-type: atomic
