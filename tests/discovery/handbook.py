"""Handbook laws that `find_formula` should recover, and how a recovery is judged.

An input that has a range but is not in the expression is irrelevant. A range that
starts at zero gets exact zeros in a tenth of its rows.
"""

# ruff: noqa: E501
from dataclasses import dataclass

import numpy as np

FUNCTIONS = {
    name: getattr(np, name)
    for name in ("sqrt", "exp", "log", "sin", "cos", "tan", "tanh", "sign")
}


@dataclass(frozen=True)
class Law:
    name: str
    expression: str
    ranges: dict

    def __call__(self, X):
        with np.errstate(all="ignore"):
            inputs = dict(zip(self.ranges, X.T, strict=True))
            return eval(self.expression, FUNCTIONS | inputs)

    def sample(self, noise="relative", seed=0, rows=400, level=0.01):
        """Rows with noise of `level` times each value, or times the values' spread."""
        random = np.random.default_rng(seed)
        low, high = np.transpose(list(self.ranges.values()))
        X = random.uniform(low, high, (rows, len(low)))
        X[(low == 0) & (random.random(X.shape) < 0.1)] = 0
        y = self(X)
        size = np.abs(y) if noise == "relative" else y.std()
        return X, y + level * size * random.normal(size=rows)

    def far_outside(self):
        """Rows from ranges that reach three times as far at both ends.

        Those at which the law itself has no value are left out.
        """
        low, high = np.transpose(list(self.ranges.values()))
        low = np.where(low > 0, low / 3, low * 3)
        high = np.where(high > 0, high * 3, high / 3)
        X = np.random.default_rng(1).uniform(low, high, (2000, len(low)))
        return X[np.isfinite(self(X)) & (self(X) != 0)]

    def error(self, predicted):
        """The relative error on `far_outside` that nine rows in ten stay within."""
        truth = self(self.far_outside())
        errors = np.nan_to_num(np.abs(predicted / truth - 1), nan=1e9, posinf=1e9)
        return np.quantile(errors, 0.9)


def law(name, expression, **ranges):
    return Law(name, expression, ranges)


#: A law counts as recovered if its `error` is below this.
RECOVERED = 0.05

# fmt: off
#: Sums of power products that the search was developed on.
PRACTICE = [
    law("bending stress", "6*F*L/(b*h**2)", F=(10, 50), L=(300, 600), b=(15, 30), h=(10, 20)),
    law("Euler load", "9.8696*E*I/L**2", E=(7e10, 2e11), I=(1e-8, 1e-6), L=(1, 4), T=(250, 350)),
    law("Dittus–Boelter", "0.023*Re**0.8*Pr**0.4", Re=(1e4, 1e5), Pr=(0.7, 20), D=(0.01, 0.1)),
    law("seventh-power profile", "U*(y/R)**(1/7)", U=(1, 10), y=(0, 0.05), R=(0.05, 0.2)),
    law("Hertz radius", "(0.75*F*R/E)**(1/3)", F=(10, 1e3), R=(2e-3, 2e-2), E=(5e10, 2e11), v=(-1, 1)),
    law("Paris law", "1e-11*K**3.2", K=(5, 40), f=(1, 50)),
    law("Hazen–Williams", "10.67*L*Q**1.852/(C**1.852*d**4.87)", L=(10, 500), Q=(0.01, 0.2), C=(80, 150), d=(0.1, 0.5)),
    law("Hall–Petch", "70+0.74/d**0.5", d=(5e-6, 2e-4), T=(280, 320)),
    law("Timoshenko tip", "4*F*L**3/(E*b*h**3)+1.2*F*L/(G*b*h)", F=(100, 900), L=(40, 150), E=(7e4, 2e5), G=(2.5e4, 8e4), b=(10, 30), h=(20, 50)),
    law("axial and bending", "N/(b*h)+6*M/(b*h**2)", N=(-5e4, 5e4), M=(-5e5, 5e5), b=(15, 40), h=(30, 80), L=(100, 900)),
    law("tube inertia", "0.049087*(D**4-d**4)", D=(40, 80), d=(0, 38)),
    law("Bernoulli", "p+0.5*r*v**2+9.81*r*z", p=(1e4, 1e5), r=(700, 1300), v=(0, 12), z=(-5, 5), mu=(1e-3, 1e-2)),
    law("Ergun", "150*mu*v/d**2+1.75*r*v**2/d", mu=(1e-3, 5e-3), v=(0.005, 0.1), d=(1e-3, 6e-3), r=(700, 1200), T=(280, 350)),
    law("Ranz–Marshall", "2+0.6*Re**0.5*Pr**(1/3)", Re=(1, 200), Pr=(0.6, 8), x=(-1, 1)),
    law("Ramberg–Osgood", "s/E+0.002*(s/Y)**5", s=(50, 450), E=(7e4, 2e5), Y=(250, 400)),
    law("radiation", "5.67e-8*e*A*(T**4-S**4)", e=(0.2, 0.9), A=(0.1, 2), T=(300, 700), S=(250, 500)),
    law("Duffing force", "k*x+c*v+400*x**3", k=(50, 200), x=(-1, 1), c=(5, 30), v=(-3, 3), m=(1, 5)),
    law("Morison", "0.6*r*D*u*abs(u)+1.57*r*D**2*a", r=(990, 1030), D=(0.3, 2), u=(-3, 3), a=(-2, 2)),
    law("Lennard-Jones", "4*e*((s/r)**12-(s/r)**6)", e=(1e-21, 3e-21), s=(3e-10, 3.4e-10), r=(3.2e-10, 6e-10)),
    law("projectile", "z+v*t-4.905*t**2", z=(0, 30), v=(-10, 20), t=(0, 4), m=(1, 9)),
    law("strain life", "0.005*N**-0.09+0.3*N**-0.6", N=(50, 2e4)),
    law("two loads", "F*L**3/(3*E*I)+q*L**4/(8*E*I)", F=(-2e3, 2e3), q=(0, 3e3), L=(1, 3), E=(7e10, 2e11), I=(1e-6, 8e-6), T=(-20, 40), r=(2e3, 8e3), n=(0.2, 0.35)),
    law("road load", "0.012*m*9.81+0.5*r*A*v**2+9.81*m*s", m=(800, 2500), r=(1, 1.3), A=(0.5, 1.2), v=(0, 45), s=(-0.06, 0.06), T=(-10, 35)),
    law("van der Waals", "8.314*n*T/V-0.36*n**2/V**2", n=(1, 3), T=(300, 500), V=(5e-4, 3e-3)),
    law("Coriolis", "2*m*w*v", m=(1, 5), w=(-3, 3), v=(-9, 9), r=(0.1, 1)),
    law("van Deemter", "0.8+6/u+0.12*u", u=(1, 30), p=(1, 3)),
]

#: More of them, not used in choosing any setting of the search for such sums.
HELD_ASIDE = [
    law("spring rate", "G*d**4/(8*D**3*n)", G=(4e10, 8e10), d=(1e-3, 5e-3), D=(0.015, 0.05), n=(4, 15), L=(0.03, 0.2), T=(-20, 60)),
    law("Manning", "R**(2/3)*S**0.5/n", R=(0.2, 3), S=(0, 0.01), n=(0.01, 0.04), w=(1, 20)),
    law("turbulent layer", "0.37*x**0.8*(nu/U)**0.2", x=(0.2, 5), nu=(1e-6, 2e-5), U=(5, 50), p=(9e4, 1.1e5)),
    law("skin friction", "0.027*(nu/(U*x))**(1/7)", nu=(1e-6, 2e-5), U=(5, 50), x=(0.2, 5), r=(1, 1000)),
    law("film thickness", "2.65*R*U**0.7*G**0.54*W**-0.13", R=(0.005, 0.05), U=(1e-12, 1e-10), G=(2500, 6000), W=(1e-5, 3e-4)),
    law("blast radius", "1.03*(E*t**2/r)**0.2", E=(1e12, 1e14), t=(1e-4, 5e-2), r=(0.8, 1.3), z=(-100, 100)),
    law("Casimir force", "1.3e-27*A/a**4", A=(1e-8, 1e-6), a=(1e-7, 1e-6), T=(4, 300)),
    law("Ludwik", "250+600*e**0.35", e=(0, 0.4), w=(5, 20)),
    law("Herschel–Bulkley", "t+K*g**0.6", t=(2, 30), K=(0.5, 4), g=(0, 200), r=(900, 1400)),
    law("King's law", "1.4+0.9*U**0.45", U=(0.5, 40), p=(0.9, 1.1)),
    law("biaxial bending", "N/A+M*y/I-P*z/J", N=(-1e5, 1e5), A=(1e3, 4e3), M=(-5e6, 5e6), y=(-60, 60), I=(2e6, 8e6), P=(-2e6, 2e6), z=(-40, 40), J=(1e6, 3e6)),
    law("thermal strain", "s/E+a*T", s=(-200, 200), E=(7e4, 2e5), a=(1e-5, 2.4e-5), T=(-60, 120), L=(100, 900), r=(2e-9, 8e-9)),
    law("plane Hooke", "(x-n*y)/E", x=(-2e8, 2e8), y=(-2e8, 2e8), n=(0.2, 0.45), E=(7e10, 2e11), t=(1e-3, 9e-3)),
    law("beam curve", "F*x**2*(3*L-x)/(6*E*I)", F=(-900, 900), x=(0, 1), L=(1, 2), E=(7e10, 2e11), I=(1e-7, 9e-7)),
    law("vis-viva", "3.986e14*(2/r-1/a)", r=(7e6, 2e7), a=(1.2e7, 4e7), m=(100, 5000)),
    law("drag polar", "0.012*r*v**2*S+0.09*W**2/(r*v**2*S)", r=(0.5, 1.2), v=(40, 120), S=(12, 30), W=(8e3, 2.5e4), T=(230, 300)),
    law("sphere drag", "24/Re+4/Re**0.5+0.4", Re=(0.5, 300), d=(1e-3, 1e-2)),
    law("core loss", "0.02*f*B**1.6+1e-4*f**2*B**2", f=(20, 600), B=(0.2, 1.6), T=(20, 90)),
    law("JKR load", "4*E*a**3/(3*R)-(25.13*w*E*a**3)**0.5", E=(1e6, 4e6), a=(5e-5, 3e-4), R=(1e-3, 4e-3), w=(0.02, 0.08)),
    law("mechanical energy", "0.5*m*v**2+0.5*k*x**2+9.81*m*z", m=(1, 6), v=(-6, 6), k=(200, 900), x=(-0.5, 0.5), z=(-2, 2), c=(0, 3), t=(0, 9)),
    law("convection and radiation", "h*D+5.67e-8*e*T**4", h=(5, 50), D=(-50, 200), e=(0.1, 0.9), T=(300, 650), p=(9e4, 1e5)),
    law("Terzaghi", "17.7*c+7.4*g*D+2.5*g*B", c=(0, 30), g=(15, 21), D=(0.5, 3), B=(1, 5), L=(5, 30), w=(0.1, 0.3)),
    law("bearing friction", "1e-7*f*(nu*n)**(2/3)*d**3+5e-4*P*d", f=(1, 4), nu=(10, 100), n=(500, 6000), d=(30, 90), P=(0, 2e4), T=(20, 80), B=(10, 30)),
    law("Griffith energy", "2*g*a-3.1416*s**2*a**2/E", g=(1, 10), a=(1e-4, 2e-3), s=(-2e7, 2e7), E=(5e10, 9e10)),
]

#: Laws from handbooks and from the mechanics in Feynman's lectures. The first 31 are
#: not sums of power products. The list was fixed before the search for curves.
FORTY = [
    law("von Mises", "sqrt(s**2+3*t**2)", s=(50, 250), t=(20, 120)),
    law("projectile range", "v**2*sin(2*a)/g", v=(5, 40), a=(0.1, 1.3), g=(3, 12)),
    law("springs in series", "a*b/(a+b)", a=(10, 100), b=(20, 200), L=(1, 3)),
    law("capstan", "T*exp(m*a)", T=(10, 100), m=(0.1, 0.5), a=(1, 6)),
    law("Rankine column", "s*A/(1+(L/r)**2/7500)", s=(200, 400), A=(1e3, 5e3), L=(1e3, 5e3), r=(25, 60)),
    law("damped frequency", "sqrt(k/m-c**2/(4*m**2))", k=(400, 900), m=(2, 5), c=(5, 50)),
    law("shear modulus", "E/(2*(1+n))", E=(5e4, 2e5), n=(0.05, 0.48), r=(2e3, 8e3)),
    law("pipe conduction", "6.2832*k*L*T/log(b/a)", k=(0.1, 2), L=(1, 5), T=(10, 80), a=(0.01, 0.03), b=(0.04, 0.12)),
    law("rocket", "u*log(1+p/m)", u=(2e3, 4e3), p=(500, 9e3), m=(400, 1500)),
    law("Lamé hoop stress", "p*(b**2+a**2)/(b**2-a**2)", p=(10, 100), a=(20, 45), b=(55, 100)),
    law("block on a slope", "W*(sin(a)+m*cos(a))", W=(100, 900), a=(0.05, 1.2), m=(0.1, 0.7)),
    law("Kelvin creep", "s/E*(1-exp(-E*t/n))", s=(1, 10), E=(500, 2000), t=(1, 60), n=(1e4, 4e4)),
    law("Arrhenius creep", "2e3*s**4*exp(-18000/T)", s=(20, 100), T=(700, 1100)),
    law("amplified deflection", "d/(1-P/Q)", d=(1, 8), P=(10, 80), Q=(100, 200)),
    law("principal stress", "s/2+sqrt(s**2/4+t**2)", s=(-100, 200), t=(20, 120)),
    law("magnification", "1/sqrt((1-r**2)**2+(2*z*r)**2)", r=(0.2, 2), z=(0.1, 0.5)),
    law("water waves", "sqrt(g*k*tanh(k*h))", g=(3, 12), k=(0.1, 1), h=(0.5, 5)),
    law("Sutherland", "1.458e-6*T**1.5/(T+110.4)", T=(100, 1200), p=(0.5, 3)),
    law("relativistic mass", "m/sqrt(1-v**2/c**2)", m=(1, 5), v=(1, 2.7), c=(3, 6)),
    law("centre of mass", "(m*x+n*y)/(m+n)", m=(1, 5), n=(1, 5), x=(1, 5), y=(1, 5)),
    law("torque", "r*F*sin(a)", r=(1, 5), F=(1, 5), a=(0, 5)),
    law("driven oscillator", "F/(m*(a**2-w**2))", F=(1, 3), m=(1, 3), a=(3, 5), w=(1, 2.5)),
    law("barometric", "n*exp(-m*g*z/T)", n=(1, 5), m=(1, 2), g=(1, 2), z=(0.2, 2), T=(2, 5)),
    law("added velocities", "(u+v)/(1+u*v/c**2)", u=(1, 4), v=(1, 4), c=(4, 7)),
    law("cosine rule", "sqrt(a**2+b**2-2*a*b*cos(t))", a=(1, 5), b=(1, 5), t=(0.3, 3)),
    law("Kepler orbit", "a*(1-e**2)/(1+e*cos(t))", a=(1, 5), e=(0.05, 0.7), t=(0, 6)),
    law("Doppler", "w/(1-v/c)", w=(1, 5), v=(1, 2), c=(3, 10)),
    law("free vibration", "A*exp(-0.3*t)*cos(4*t)", A=(1, 5), t=(0, 5)),
    law("cooling", "S+(T-S)*exp(-t/120)", S=(5, 30), T=(60, 200), t=(0, 300)),
    law("inclined plane stress", "s*cos(a)**2+t*sin(2*a)", s=(50, 200), t=(10, 80), a=(0, 1.5)),
    law("isentropic pressure", "p*(1+0.2*M**2)**3.5", p=(2e4, 1e5), M=(0.1, 2.5)),
    law("shaft twist", "32*T*L/(3.1416*G*d**4)", T=(50, 900), L=(0.2, 2), G=(2.5e10, 8e10), d=(0.02, 0.06)),
    law("string frequency", "sqrt(T/m)/(2*L)", T=(50, 500), m=(1e-3, 1e-2), L=(0.3, 1.2), d=(1e-3, 2e-3)),
    law("stress intensity", "1.12*s*sqrt(3.1416*a)", s=(20, 300), a=(1e-3, 2e-2), B=(0.01, 0.05)),
    law("gravitational work", "G*m*n*(1/b-1/a)", G=(1, 5), m=(1, 5), n=(1, 5), a=(1, 5), b=(1, 5)),
    law("kinetic energy", "m*(u**2+v**2+w**2)/2", m=(1, 5), u=(1, 5), v=(1, 5), w=(1, 5)),
    law("oscillator energy", "m*(w**2+a**2)*x**2/4", m=(1, 3), w=(1, 3), a=(1, 3), x=(1, 3)),
    law("stopping distance", "v*t+v**2/(19.62*m)", v=(5, 40), t=(0.5, 2), m=(0.2, 0.9)),
    law("plate deflection", "0.1875*q*a**4*(1-n**2)/(E*t**3)", q=(1e3, 1e5), a=(0.1, 0.5), n=(0.1, 0.48), E=(7e10, 2e11), t=(3e-3, 1e-2)),
    law("spinning disc", "r*w**2*R**2*(3+n)/8", r=(2e3, 8e3), w=(100, 900), R=(0.1, 0.5), n=(0.1, 0.48)),
]

_EDGE_CRACK = "s*sqrt(200*tan(0.015708*a))*(0.752+0.0202*a+0.37*(1-sin(0.015708*a))**3)/cos(0.015708*a)"
#: Laws over ranges where they are nearly simpler ones, from which they part further out.
MILD = [
    law("edge crack", _EDGE_CRACK, s=(50, 200), a=(4, 20)),
    law("short edge crack", _EDGE_CRACK, s=(50, 200), a=(2, 8)),
    law("centre crack", "s*sqrt(a/cos(0.031416*a))", s=(50, 200), a=(4, 14)),
    law("wide swing", "sqrt(L)/cos(t/2)**0.5", L=(0.2, 1), t=(0.1, 0.8)),
    law("beam-column", "F/(1-P)", F=(1, 5), P=(0.05, 0.25)),
    law("softening", "A*tanh(e)", A=(1, 5), e=(0.1, 0.5)),
    law("hardening", "k*(x+0.1*x**3)", k=(1, 5), x=(0.2, 1)),
    law("shear deflection", "F*(L**3+3*L)", F=(1, 5), L=(6, 20)),
    law("gentle slope", "W*sin(a)", W=(1, 5), a=(0.1, 0.6)),
    law("slow forcing", "F/(1-r**2)", F=(1, 5), r=(0.05, 0.3)),
    law("viscous drag", "A*(v**2+0.6*v)", v=(5, 20), A=(1, 3)),
    law("true strain", "u*log(1+x)", x=(0.2, 1), u=(1, 3)),
]
# fmt: on

#: Every third law. None was run until the search was settled.
UNSEEN = FORTY[2::3]
SEEN = [law for law in FORTY if law not in UNSEEN]
